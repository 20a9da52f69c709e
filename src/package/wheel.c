// Which wheels there are to pack, and the steps that each goes through.
#include "package/wheel.h"

#include "base/path.h"
#include "base/units.h"
#include "inspect/size_advice.h"
#include "os/folder.h"
#include "os/terminal.h"
#include "package/contents.h"

typedef VEC(Wheel) Wheels;

const char *wheel_installed_path(const Wheel *wheel, const char *name)
{
    const char *rest = str_after(name, wheel->stem);
    const char *platform = rest ? str_after(rest, ".data/platlib/") : NULL;
    const char *pure = rest ? str_after(rest, ".data/purelib/") : NULL;
    return platform ? platform : pure ? pure : name;
}

void wheel_warn(const Wheel *wheel, const char *message)
{
    terminal_say("warning: %s: %s", path_name(wheel->path), message);
}

// As PyTorch writes them: "cu129", "rocm6.3". Empty for the CPU.
static const char *toolkit_label(Arena *arena, const DistVariant *variant)
{
    if (!variant->toolkit)
        return "";
    return str_equal(variant->backend, "cuda")
               ? str_concat(arena, "cu", str_replace(arena, variant->toolkit, ".", ""))
               : str_concat(arena, variant->backend, variant->toolkit);
}

// Variants that share a toolkit are told apart by their names.
static const char *variant_label(Arena *arena, const DistIndex *index, const DistVariant *variant)
{
    const char *label = toolkit_label(arena, variant);
    for (size_t i = 0; i < index->variants.count; i++) {
        const DistVariant *other = &index->variants.items[i];
        if (other != variant && dist_variant_has_wheel(other) &&
            str_equal(toolkit_label(arena, other), label))
            return strlist_join(
                arena, str_split(arena, str_format(arena, "%s.%s", label, variant->name), "._-+"),
                ".");
    }
    return *label ? label : NULL;
}

static bool add_built(PackageRun *run, const char *dist, Wheels *wheels, Error *error)
{
    Arena *arena = run->arena;
    Releases releases = {0};
    size_t before = wheels->count;
    if (!contents_read_indexes(run, dist, &releases, error))
        return false;
    for (size_t i = 0; i < releases.count; i++) {
        const DistIndex *index = &releases.items[i].index;
        for (size_t j = 0; j < index->variants.count; j++) {
            const DistVariant *variant = &index->variants.items[j];
            for (size_t k = 0; k < variant->files.count; k++)
                if (str_ends(variant->files.items[k], ".whl"))
                    VEC_PUSH(arena, wheels,
                             (Wheel){.path = path_join(arena, dist, variant->files.items[k]),
                                     .variant = variant,
                                     .dist = dist,
                                     .work = str_format(arena, "%s/../.archway/%s/%s/targets", dist,
                                                        index->platform, variant->name),
                                     .label = variant_label(arena, index, variant)});
        }
    }
    if (wheels->count > before)
        return true;
    error_set(error, "no wheel has been built in %s", dist);
    return error_hint(error, "build a target of \"kind: wheel\", or name the wheels to pack");
}

static bool find_wheels(PackageRun *run, Wheels *wheels, Error *error)
{
    StrList inputs = run->options->inputs;
    for (size_t i = 0; i < inputs.count; i++) {
        if (!file_is_folder(inputs.items[i]))
            VEC_PUSH(run->arena, wheels, (Wheel){.path = inputs.items[i]});
        else if (!add_built(run, inputs.items[i], wheels, error))
            return false;
    }
    return inputs.count || add_built(run, DIST_FOLDER, wheels, error);
}

static bool check_size(const Wheel *wheel, const char *path, Error *error)
{
    Arena *arena = wheel->arena;
    uint64_t size = file_info(path).stamp.size, limit = wheel->run->options->max_size;
    if (!limit || size <= limit)
        return true;
    Inspection inspection = {0};
    for (size_t i = 0; i < wheel->files.count; i++) {
        const WheelFile *file = &wheel->files.items[i];
        const char *source = file->bundled ? file->bundled->source : file->unpacked;
        Mapping mapping;
        if (source && mapping_open(&mapping, source, NULL)) {
            inspect_bytes(arena, file->name, mapping.bytes, &inspection);
            mapping_close(&mapping);
        }
    }
    return error_set(error, "it comes to %s, over the limit of %s%s", size_text(arena, size),
                     size_text(arena, limit), size_advice(arena, file_set_of(arena, &inspection)));
}

static bool pack_wheel(Wheel *wheel, Error *error)
{
    if (wheel->run->options->verbose)
        terminal_say("%s", wheel->path);
    if (!wheel_read(wheel, error) || !wheel_plan_libraries(wheel, error) ||
        !wheel_label(wheel, error))
        return false;
    StagedPackage package = {.name = wheel_name_text(wheel->run->arena, &wheel->name)};
    const char *path;
    return packing_stage(wheel->run, package, &path, error) &&
           (!path || (wheel_write(wheel, path, error) && check_size(wheel, path, error)));
}

bool package_wheels(PackageRun *run, Error *error)
{
    Wheels wheels = {0};
    bool packed = find_wheels(run, &wheels, error);
    for (size_t i = 0; packed && i < wheels.count; i++) {
        Arena arena = {0};
        Wheel *wheel = &wheels.items[i];
        wheel->run = run;
        wheel->arena = &arena;
        wheel->scratch = packing_scratch(run, "wheel");
        packed = pack_wheel(wheel, error) || error_prefix(error, "%s", wheel->path);
        mapping_close(&wheel->mapping);
        packed = folder_remove_tree(wheel->scratch, packed ? error : NULL) && packed;
        arena_free(&arena);
    }
    return packed;
}
