// archway dockerfile
#include "base/path.h"
#include "build/work_folder.h"
#include "cli/cli.h"
#include "generate/docker.h"
#include "os/file.h"
#include "os/host.h"
#include "os/terminal.h"

#define IGNORE_FILE ".dockerignore"
#define KEEP_KIT "!" DOCKER_KIT_FOLDER

static bool choose_variants(const Invocation *invocation, Plan *plan, DockerVariants *variants,
                            Error *error)
{
    if (!plan_load(invocation->arena, (StrList){0}, plan, error) ||
        !plan_select(plan, invocation->words, invocation_values(invocation, "--skip"), false,
                     error))
        return false;
    for (size_t i = 0; i < plan->variants.count; i++) {
        const VariantPlan *variant = &plan->variants.items[i];
        if (variant->state == VARIANT_CHOSEN)
            VEC_PUSH(plan->arena, variants, variant->variant);
        else if (variant->state == VARIANT_SKIPPED)
            terminal_say("%s gets no stage: %s", variant->variant->name, variant->skip_reason);
    }
    return true;
}

static bool check_output(const char *path, Error *error)
{
    Buffer start = {0};
    bool ours =
        !file_exists(path) ||
        (file_is_regular(path) && file_read_start(path, sizeof DOCKER_FIRST_WORDS, &start, NULL) &&
         (!start.size || str_starts(buffer_text(&start), DOCKER_FIRST_WORDS)));
    buffer_free(&start);
    if (ours)
        return true;
    error_usage(error, "%s is there already, and Archway didn't write it", path);
    return error_hint(error, "remove it, or choose another name with -o");
}

// Without it, each local build would be sent to the builder, and would spoil its layers.
static bool see_to_ignore_file(Arena *arena, bool may_write, Error *error)
{
    if (may_write && file_link_info(IGNORE_FILE).type == FILE_ABSENT) {
        terminal_say("wrote " IGNORE_FILE);
        return file_write(IGNORE_FILE, bytes_of(DIST_FOLDER "\n" WORK_FOLDER "\n" KEEP_KIT "\n"),
                          error);
    }
    Buffer text = {0};
    file_read(IGNORE_FILE, &text, NULL);
    if (!strlist_has(str_split(arena, buffer_text(&text), "\r\n"), KEEP_KIT))
        terminal_say("end " IGNORE_FILE " with these three lines: " DIST_FOLDER ", " WORK_FOLDER
                     ", " KEEP_KIT);
    buffer_free(&text);
    return true;
}

static bool write_kits(Arena *arena, StrList platforms, Error *error)
{
    FileLock lock;
    if (!work_folder_lock(&lock, error))
        return false;
    bool written =
        docker_kit_write(arena, path_join(arena, DOCKER_KIT_FOLDER, host_platform()), error);
    lock_release(&lock);
    for (size_t i = 0; written && i < platforms.count; i++) {
        const char *folder = path_join(arena, DOCKER_KIT_FOLDER, platforms.items[i]);
        if (!file_is_folder(folder))
            terminal_say(
                "the stages that run on %s need Archway in %s\n  run \"archway dockerfile\" "
                "on such a machine, then build there or copy that folder here",
                platforms.items[i], folder);
    }
    return written;
}

static int run_dockerfile(Invocation *invocation)
{
    Arena *arena = invocation->arena;
    const char *output = invocation_value(invocation, "-o", "-");
    bool prints = invocation->dry_run || str_equal(output, "-");
    Plan plan;
    DockerVariants variants = {0};
    Dockerfile dockerfile;
    Error error;
    if (!choose_variants(invocation, &plan, &variants, &error) ||
        !docker_describe(arena, &plan.manifest, variants, host_platform(), &dockerfile, &error) ||
        (!prints && !check_output(output, &error)))
        return cli_fail(&error);
    if (!invocation->dry_run && (!write_kits(arena, dockerfile.platforms, &error) ||
                                 !see_to_ignore_file(arena, !prints, &error)))
        return cli_fail(&error);
    if (prints)
        terminal_write_output(bytes_of(dockerfile.text));
    else if (file_write_if_changed(output, bytes_of(dockerfile.text), &error))
        terminal_say("wrote %s", output);
    else
        return cli_fail(&error);
    return EXIT_DONE;
}

static const Flag FLAGS[] = {
    {"-o", "FILE", "write it there, not to standard output"},
    {"--skip", "PATTERN", "leave out the variants that match; also ARCHWAY_SKIP"},
    {0},
};

const CliCommand DOCKERFILE_COMMAND = {
    .name = "dockerfile",
    .usage = "[VARIANT...]",
    .summary = "Write the container build for archway.yaml",
    .example = "archway dockerfile -o Dockerfile",
    .shared = FLAG_FOLDER | FLAG_DRY_RUN,
    .flags = FLAGS,
    .run = run_dockerfile,
};
