// archway package
#include "package/package.h"

#include "base/path.h"
#include "base/units.h"
#include "cli/cli.h"
#include "format/deflate.h"
#include "format/json_text.h"
#include "os/terminal.h"

#include <stdlib.h>

enum {
    JSON_VERSION = 1,
    ZSTD_HIGHEST_LEVEL = 22
};

static const char *const FORMATS[] = {[PACKAGE_TAR] = "tar",
                                      [PACKAGE_PAYLOAD] = "payload",
                                      [PACKAGE_WHEEL] = "wheel",
                                      [PACKAGE_OCI] = "oci"};

static const Flag FLAGS[] = {
    {"--format", "tar|payload|wheel|oci", "what to make; the default is tar"},
    {"-o", "DIR", "write to DIR, not " PACKAGE_FOLDER},
    {"--platform", "NAME", "pack only this platform of dist/; may be repeated"},
    {"--level", "N", "compress at this level: 1 to 12, or to 22 for zstd"},
    {"--max-size", "SIZE", "fail if a file comes out larger"},
    {"--compression", "zstd|gzip|none", "tar, oci: the default is zstd for tar, gzip for oci"},
    {"--no-vendor", NULL, "payload: leave out the vendor libraries"},
    {"--external", "PACKAGE", "wheel: leave out its libraries and require it; may be repeated"},
    {"--exclude", "PATTERN", "wheel: leave these libraries to the system; may be repeated"},
    {"--site", "DIR", "wheel: look here for the external packages; may be repeated"},
    {"--python", "PROGRAM", "wheel: then look among this Python's packages"},
    {"--local", "LABEL", "wheel: the local version, as cu129, or none"},
    {"--keep-names", NULL, "wheel: don't put a digest in the names of copied libraries"},
    {"--tag", "TAG", "wheel: the manylinux tag to meet; oci: the image's tag"},
    {"--base", "DIR[:TAG]", "oci: build on this image layout"},
    {"--prefix", "PATH", "oci: where the files go, not /opt/NAME"},
    {"--entrypoint", "WORD", "oci: the program to start; repeat it for arguments"},
    {0},
};

static const struct {
    const char *flag;
    unsigned formats;
} LIMITED[] = {
    {"--compression", 1 << PACKAGE_TAR | 1 << PACKAGE_OCI},
    {"--no-vendor", 1 << PACKAGE_PAYLOAD},
    {"--external", 1 << PACKAGE_WHEEL},
    {"--exclude", 1 << PACKAGE_WHEEL},
    {"--site", 1 << PACKAGE_WHEEL},
    {"--python", 1 << PACKAGE_WHEEL},
    {"--local", 1 << PACKAGE_WHEEL},
    {"--keep-names", 1 << PACKAGE_WHEEL},
    {"--tag", 1 << PACKAGE_WHEEL | 1 << PACKAGE_OCI},
    {"--base", 1 << PACKAGE_OCI},
    {"--prefix", 1 << PACKAGE_OCI},
    {"--entrypoint", 1 << PACKAGE_OCI},
};

static bool read_format(const Invocation *invocation, PackageOptions *options, Error *error)
{
    const char *name = invocation_value(invocation, "--format", "tar");
    size_t format = 0;
    while (format + 1 < COUNT_OF(FORMATS) && !str_equal(name, FORMATS[format]))
        format++;
    options->format = (PackageFormat)format;
    for (size_t i = 0; i < COUNT_OF(LIMITED); i++)
        if (!(LIMITED[i].formats & 1U << format) && invocation_has(invocation, LIMITED[i].flag))
            return error_usage(error, "%s doesn't apply to --format %s", LIMITED[i].flag, name);
    for (size_t i = 0; i + 1 < invocation->flags.count; i += 2)
        for (const Flag *flag = FLAGS; flag->name; flag++)
            if (flag->value && str_equal(flag->name, invocation->flags.items[i]) &&
                !*invocation->flags.items[i + 1])
                return error_usage(error, "%s needs a value", flag->name);
    return true;
}

static bool read_compression(const Invocation *invocation, PackageOptions *options, Error *error)
{
    const char *name = invocation_value(invocation, "--compression",
                                        options->format == PACKAGE_TAR ? "zstd" : "gzip");
    options->codec = str_equal(name, "zstd")   ? CODEC_ZSTD
                     : str_equal(name, "gzip") ? CODEC_GZIP
                                               : CODEC_NONE;

    const char *level = invocation_value(invocation, "--level", NULL);
    if (!level)
        return true;
    char *end;
    long number = strtol(level, &end, 10);
    int highest = options->codec == CODEC_ZSTD ? ZSTD_HIGHEST_LEVEL : DEFLATE_HIGHEST_LEVEL;
    if (*end || number < 1 || number > highest)
        return error_usage(error, "--level takes 1 to %d here, not \"%s\"", highest, level);
    options->level = (int)number;
    return true;
}

static bool read_options(const Invocation *invocation, PackageOptions *options, Error *error)
{
    const char *tag = invocation_value(invocation, "--tag", NULL);
    *options = (PackageOptions){
        .settings = &invocation->settings,
        .inputs = invocation->words,
        .output = invocation_value(invocation, "-o", PACKAGE_FOLDER),
        .platforms = invocation_values(invocation, "--platform"),
        .dry_run = invocation->dry_run,
        .verbose = invocation->verbose,
        .without_vendor = invocation_has(invocation, "--no-vendor"),
        .wheel = {.tag = tag,
                  .local = invocation_value(invocation, "--local", NULL),
                  .external = invocation_values(invocation, "--external"),
                  .excluded = invocation_values(invocation, "--exclude"),
                  .sites = invocation_values(invocation, "--site"),
                  .python = invocation_value(invocation, "--python", NULL),
                  .keeps_names = invocation_has(invocation, "--keep-names")},
        .image = {.base = invocation_value(invocation, "--base", NULL),
                  .prefix = invocation_value(invocation, "--prefix", NULL),
                  .tag = tag,
                  .entrypoint = invocation_values(invocation, "--entrypoint")},
    };
    const char *limit = invocation_value(invocation, "--max-size", NULL);
    if (limit && (!size_parse(limit, &options->max_size) || !options->max_size))
        return error_usage(error, "--max-size takes a size such as 100M, not \"%s\"", limit);
    return read_format(invocation, options, error) && read_compression(invocation, options, error);
}

static json_t *describe(const Package *package, const char *path, bool dry_run)
{
    json_t *entry = json_pack("{s:o}", "path", json_of_text(path));
    if (!dry_run)
        json_object_set_new(entry, "size", json_integer((json_int_t)package->size));
    if (!dry_run && !package->is_folder)
        json_object_set_new(entry, "sha256", json_string(digest_text(package->digest).hex));
    return entry;
}

static int run_package(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    Error error = {0};
    PackageOptions options;
    Packages packages = {0};
    if (!read_options(invocation, &options, &error) ||
        !package_run(arena, &options, &packages, &error))
        return cli_fail(&error);

    Buffer out = {0};
    json_t *entries = json_array();
    for (size_t i = 0; i < packages.count; i++) {
        const char *path = path_join(arena, options.output, packages.items[i].name);
        json_array_append_new(entries, describe(&packages.items[i], path, options.dry_run));
        if (!invocation->json)
            buffer_format(&out, "%s\n", path);
    }
    if (invocation->json)
        json_add_line(&out, json_pack("{s:i, s:s, s:O}", "version", JSON_VERSION, "format",
                                      FORMATS[options.format], "packages", entries));
    json_decref(entries);
    terminal_write_output(buffer_bytes(&out));
    buffer_free(&out);
    return EXIT_DONE;
}

const CliCommand PACKAGE_COMMAND = {
    .name = "package",
    .usage = "[DIR | WHEEL...]",
    .summary = "Pack dist/ as archives, gzip payloads, wheels or an image",
    .example = "archway package --format wheel --external nvidia",
    .shared = FLAG_FOLDER | FLAG_BUDGET | FLAG_JSON | FLAG_DRY_RUN | FLAG_VERBOSE,
    .flags = FLAGS,
    .run = run_package,
};
