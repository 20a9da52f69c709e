#include "build/publish.h"

#include "base/path.h"
#include "build/bundling.h"
#include "build/externals.h"
#include "build/nested.h"

typedef struct Publishing {
    Plan *plan;
    VariantPlan *variant;
    const DistVariant *earlier; // or NULL
    Bundling *bundling;
} Publishing;

static const DistIndex *find_index(const Plan *plan, const char *platform)
{
    for (size_t i = 0; i < plan->published.count; i++)
        if (str_equal(plan->published.items[i].platform, platform))
            return &plan->published.items[i];
    return NULL;
}

bool publish_read_indexes(Plan *plan, Error *error)
{
    Arena *arena = plan->arena;
    StrList platforms = dist_platforms(arena, DIST_FOLDER);
    for (size_t i = 0; i < plan->variants.count; i++)
        if (plan->variants.items[i].state == VARIANT_CHOSEN)
            strlist_push_unique(arena, &platforms, plan->variants.items[i].variant->platform);

    for (size_t i = 0; i < platforms.count; i++) {
        DistIndex index;
        if (!dist_index_read(arena, DIST_FOLDER, platforms.items[i], &index, error))
            return false;
        VEC_PUSH(arena, &plan->published, index);
    }
    return true;
}

// An earlier file may be where a folder is wanted now, or the other way round.
static bool clear_the_way(Arena *arena, const DistVariant *earlier, const char *wanted,
                          Error *error)
{
    for (size_t i = 0; earlier && i < earlier->files.count; i++) {
        const char *old = path_join(arena, DIST_FOLDER, earlier->files.items[i]);
        if (!str_equal(old, wanted) && (path_inside(old, wanted) || path_inside(wanted, old)) &&
            !dist_remove_file(arena, DIST_FOLDER, earlier->files.items[i], error))
            return false;
    }
    return true;
}

static void copy_files(Step *step)
{
    const Publishing *publishing = step->context;
    for (size_t i = 0; i < step->outputs.count; i++) {
        Error error;
        if (!clear_the_way(step_arena(step), publishing->earlier, step->outputs.items[i].path,
                           &error)) {
            step_fail(step, "%s", error.message);
            return;
        }
    }
    bundling_write(step, publishing->bundling);
}

static void check_files(Step *step)
{
    const Publishing *publishing = step->context;
    CheckedFiles files = checks_of_inputs(step, publishing->variant);
    if (bundling_analyse(step, publishing->bundling, &files) &&
        checks_run(step, publishing->variant, files))
        bundling_strip(step, publishing->bundling, copy_files);
}

static void forecast(Step *step)
{
    const Publishing *publishing = step->context;
    if (publishing->bundling)
        bundling_forecast(step, publishing->bundling);
}

// Only now are the files of nested targets known.
static void list_files(Step *step)
{
    Publishing *publishing = step->context;
    VariantPlan *variant = publishing->variant;
    Arena *arena = publishing->plan->arena;
    Error error;
    if (!nested_check_products(publishing->plan, variant, &error)) {
        step_fail(step, "%s", error.message);
        return;
    }
    for (size_t i = 0; i < variant->variant->targets.count; i++) {
        Products products = variant->targets[i].products;
        for (size_t j = 0; j < products.count; j++) {
            strlist_push(arena, &step->inputs, products.items[j].file);
            step_add_output(step, path_join(arena, DIST_FOLDER, products.items[j].output), NULL,
                            FORM_OPAQUE);
        }
    }
    if (!step->outputs.count)
        step->outcome = OUTCOME_FRESH;
    for (size_t i = 0; i < step->outputs.count; i++)
        key_add(&step->key, "publish", step->outputs.items[i].path);
    checks_add_key(step, variant);
    if (step->outputs.count)
        publishing->bundling = bundling_prepare(step, publishing->plan, variant);
}

Step *publish_add(Engine *engine, Plan *plan, VariantPlan *variant)
{
    Arena *arena = plan->arena;
    Step *step =
        engine_add(engine, "publish", path_join(arena, DIST_FOLDER, variant->variant->folder));
    step->variant = variant->variant->name;
    step->remembered = true;
    Publishing publishing = {
        plan, variant, dist_index_find(find_index(plan, variant->variant->platform), step->variant),
        NULL};
    step->context = arena_copy(arena, &publishing, sizeof publishing);
    step->prepare = list_files;
    step->missed = check_files;
    step->finished = engine_is_dry_run(engine) ? forecast : NULL;
    return step;
}

DistVariant publish_describe(Arena *arena, const VariantPlan *variant)
{
    const Variant *declared = variant->variant;
    DistVariant entry = {.name = declared->name,
                         .backend = manifest_backend_name(declared->backend)};
    for (size_t i = 0; i < declared->cpu.count; i++)
        strlist_push(arena, &entry.cpu, declared->cpu.items[i]->name);
    if (variant->toolkit) {
        CudaVersion version = variant->toolkit->support.version;
        entry.toolkit = str_format(arena, "%u.%u", version.major, version.minor);
        entry.archs = arch_list_words(arena, &variant->archs);
    } else if (variant->rocm) {
        CudaVersion version = variant->rocm->support.version;
        entry.toolkit = str_format(arena, "%u.%u", version.major, version.minor);
        entry.archs = amd_list_words(arena, variant->amd_archs);
    }
    for (size_t i = 0; variant->targets && i < declared->targets.count; i++)
        for (size_t j = 0; j < variant->targets[i].products.count; j++)
            strlist_push(arena, &entry.files, variant->targets[i].products.items[j].output);
    entry.jetpack = declared->jetpack;
    entry.overlay = declared->overlay;
    const Shipment *shipment = variant->shipment;
    if (shipment) {
        strlist_extend(arena, &entry.files, shipment->own_files);
        entry.vendor_files = shipment->vendor_files;
        entry.images = shipment->images;
        entry.device_needs = shipment->device_needs;
        entry.min_driver = shipment->min_driver;
        entry.blas_targets = shipment->blas_targets;
    }
    entry.is_common = declared->is_common;
    entry.external = externals_describe(arena, variant);
    if (dist_variant_has_wheel(&entry))
        entry.bundle = declared->bundle;
    return entry;
}

static StrList still_there(Arena *arena, StrList files)
{
    StrList present = {0};
    for (size_t i = 0; i < files.count; i++)
        if (file_is_regular(path_join(arena, DIST_FOLDER, files.items[i])))
            strlist_push(arena, &present, files.items[i]);
    return present;
}

// A variant that wasn't built this time keeps its entry, as far as its files are still there.
static DistVariant carry_over(Arena *arena, const DistVariant *earlier)
{
    DistVariant entry = *earlier;
    entry.files = still_there(arena, earlier->files);
    entry.vendor_files = still_there(arena, earlier->vendor_files);
    return entry;
}

static DistIndex next_index(const Plan *plan, const DistIndex *earlier)
{
    Arena *arena = plan->arena;
    DistIndex index = {.platform = earlier->platform,
                       .project = plan->manifest.name,
                       .project_version = plan->manifest.version};
    for (size_t i = 0; i < plan->variants.count; i++) {
        const VariantPlan *variant = &plan->variants.items[i];
        if (!str_equal(variant->variant->platform, index.platform))
            continue;
        const DistVariant *old = dist_index_find(earlier, variant->variant->name);
        DistVariant entry = {0};
        if (variant->state == VARIANT_PUBLISHED)
            entry = publish_describe(arena, variant);
        else if (old)
            entry = carry_over(arena, old);
        if (entry.files.count)
            VEC_PUSH(arena, &index.variants, entry);
    }
    return index;
}

static bool remove_unlisted(Arena *arena, const DistIndex *earlier, const Map *listed, Error *error)
{
    for (size_t i = 0; i < earlier->variants.count; i++) {
        StrList files = dist_variant_files(arena, &earlier->variants.items[i]);
        for (size_t j = 0; j < files.count; j++)
            if (!map_get(listed, files.items[j]) &&
                !dist_remove_file(arena, DIST_FOLDER, files.items[j], error))
                return false;
    }
    return true;
}

bool publish_update_indexes(const Plan *plan, Error *error)
{
    Arena *arena = plan->arena;
    DistIndex *indexes = ARENA_ARRAY(arena, DistIndex, plan->published.count);
    Map listed = {0};
    for (size_t i = 0; i < plan->published.count; i++) {
        indexes[i] = next_index(plan, &plan->published.items[i]);
        for (size_t j = 0; j < indexes[i].variants.count; j++) {
            StrList files = dist_variant_files(arena, &indexes[i].variants.items[j]);
            for (size_t k = 0; k < files.count; k++)
                map_add(arena, &listed, files.items[k]);
        }
    }
    // Files go before the record of them does, so that a crash here leaves none unaccounted for.
    for (size_t i = 0; i < plan->published.count; i++) {
        if (!remove_unlisted(arena, &plan->published.items[i], &listed, error))
            return false;
        bool updated = indexes[i].variants.count
                           ? dist_index_write(arena, DIST_FOLDER, &indexes[i], error)
                           : !plan->published.items[i].variants.count ||
                                 dist_index_remove(arena, DIST_FOLDER, indexes[i].platform, error);
        if (!updated)
            return false;
    }
    return true;
}
