#include "manifest/output.h"

#include "base/path.h"
#include "manifest/selector.h"

#include <ctype.h>
#include <string.h>

static const char *usual_name(Arena *arena, const Variant *variant, const Target *target)
{
    const char *os = platform_os(variant->platform);
    bool windows = str_equal(os, "windows");
    if (target->kind == TARGET_PROGRAM)
        return str_concat(arena, target->name, windows ? ".exe" : "");
    if (target->kind == TARGET_STATIC)
        return str_format(arena, "lib%s.a", target->name);
    if (windows)
        return str_concat(arena, target->name, ".dll");
    return str_format(arena, "lib%s.%s", target->name, str_equal(os, "darwin") ? "dylib" : "so");
}

// The name that -lkernels finds for kernels.dll or libkernels.dll.
static const char *import_library(Arena *arena, const char *dll)
{
    const char *stem = path_without_extension(arena, path_name(dll));
    return path_join(arena, path_folder(arena, dll),
                     str_format(arena, "%s%s.dll.a", str_starts(stem, "lib") ? "" : "lib", stem));
}

bool output_place(Loader *loader, const Variant *variant, Word written, Target *target)
{
    Arena *arena = loader->arena;
    const char *path = path_join(arena, variant->folder, written.text);
    if (str_among(path_name(path), (const char *const[]){"", ".", "..", NULL}))
        path = path_join(arena, path, usual_name(arena, variant, target));
    // MinGW's linker would add ".exe" to a name with no extension.
    if (str_equal(platform_os(variant->platform), "windows") && !strchr(path_name(path), '.'))
        path = str_concat(arena, path, path_extension(usual_name(arena, variant, target)));
    target->output = path_normalise(arena, path);
    target->output_at = written.at;
    if (target->kind == TARGET_SHARED && str_equal(platform_os(variant->platform), "windows"))
        target->import_library = import_library(arena, target->output);
    if (path_is_absolute(target->output) || path_inside(target->output, "..")) {
        manifest_error(loader->error, written.at, "\"%s\" leaves dist/", written.text);
        return error_hint(loader->error, "write a path from dist/%s, such as bin/%s",
                          variant->folder, usual_name(arena, variant, target));
    }
    // A colon or a dollar would break the run paths that lead here.
    for (const char *c = target->output; *c; c++)
        if (iscntrl((unsigned char)*c) || strchr(":$\\", *c))
            return manifest_error(loader->error, written.at,
                                  "an output can't have : $ \\ or a control character");
    return true;
}

typedef struct Claim {
    const Variant *variant;
    const Target *target;
} Claim;

static bool refuse_pair(Claim first, Claim second, Error *error)
{
    const Target *target = second.target;
    if (!str_equal(first.target->output, target->output)) {
        manifest_error(error, target->output_at, "%s needs dist/%s as a folder, but %s writes it",
                       target->name, first.target->output, first.target->name);
        return error_hint(error, "give one of them another \"output:\"");
    }
    if (first.variant == second.variant) {
        manifest_error(error, target->output_at, "%s and %s both write dist/%s", first.target->name,
                       target->name, target->output);
        return error_hint(error, "give one of them another \"output:\"");
    }
    manifest_error(error, target->output_at, "the variants %s and %s both write dist/%s",
                   first.variant->name, second.variant->name, target->output);
    return error_hint(error, "put ${variant} in the path, or limit the target with \"only:\"");
}

// Paths that Archway itself makes.
static bool check_reserved(Loader *loader, const Target *target)
{
    const Manifest *manifest = loader->manifest;
    const char *second = strchr(target->output, '/');
    bool taken =
        second && (path_inside(second, "/variants.json") || path_inside(second, "/variants.idx"));
    for (size_t i = 0; i < manifest->variants.count; i++)
        taken = taken || path_inside(manifest->variants.items[i].folder, target->output);
    if (!taken)
        return true;
    manifest_error(loader->error, target->output_at, "dist/%s is a path that Archway needs",
                   target->output);
    return error_hint(loader->error, "choose another name");
}

static bool check_against_others(Loader *loader, const Map *claims, Claim claim)
{
    const char *output = claim.target->output;
    for (const char *end = output; *end;) {
        end += 1 + strcspn(end + 1, "/");
        const Claim *other = map_get_bytes(claims, (Bytes){output, (size_t)(end - output)});
        if (other && other->target != claim.target)
            return refuse_pair(*other, claim, loader->error);
    }
    return check_reserved(loader, claim.target);
}

bool outputs_check(Loader *loader)
{
    VEC(Claim) all = {0};
    const Manifest *manifest = loader->manifest;
    for (size_t i = 0; i < manifest->variants.count; i++) {
        const Variant *variant = &manifest->variants.items[i];
        for (size_t j = 0; j < variant->targets.count; j++)
            if (!variant->targets.items[j].recipe)
                VEC_PUSH(loader->arena, &all, (Claim){variant, &variant->targets.items[j]});
    }
    Map claims = {0};
    for (size_t i = 0; i < all.count; i++)
        if (!map_get(&claims, all.items[i].target->output))
            map_put(loader->arena, &claims, all.items[i].target->output, &all.items[i]);
    for (size_t i = 0; i < all.count; i++)
        if (!check_against_others(loader, &claims, all.items[i]))
            return false;
    return true;
}
