#include "build/publish.h"

#include "base/path.h"
#include "build/checks.h"
#include "build/nested.h"

typedef struct Publishing {
    const Plan *plan;
    const VariantPlan *variant;
    const DistVariant *earlier; // or NULL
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

static bool have_same_content(Files *files, const char *a, const char *b)
{
    FileInfo first = file_info(a), second = file_link_info(b);
    Digest first_digest, second_digest;
    return second.type == FILE_REGULAR && first.stamp.size == second.stamp.size &&
           first.executable == second.executable && files_digest(files, a, &first_digest, NULL) &&
           files_digest(files, b, &second_digest, NULL) &&
           digest_equal(first_digest, second_digest);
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
    if (!checks_run(step, publishing->variant, checks_of_inputs(step, publishing->variant)))
        return;
    for (size_t i = 0; i < step->outputs.count; i++) {
        const char *from = step->inputs.items[i], *to = step->outputs.items[i].path;
        if (have_same_content(engine_files(step->engine), from, to))
            continue;
        Error error;
        if (!clear_the_way(step_arena(step), publishing->earlier, to, &error) ||
            !file_copy(from, to, &error)) {
            step_fail(step, "%s", error.message);
            return;
        }
    }
}

// Only now are the files of nested targets known.
static void list_files(Step *step)
{
    const Publishing *publishing = step->context;
    const VariantPlan *variant = publishing->variant;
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
}

Step *publish_add(Engine *engine, const Plan *plan, const VariantPlan *variant)
{
    Arena *arena = plan->arena;
    Step *step =
        engine_add(engine, "publish", path_join(arena, DIST_FOLDER, variant->variant->folder));
    step->variant = variant->variant->name;
    step->remembered = true;
    Publishing publishing = {
        plan, variant,
        dist_index_find(find_index(plan, variant->variant->platform), step->variant)};
    step->context = arena_copy(arena, &publishing, sizeof publishing);
    step->prepare = list_files;
    step->missed = copy_files;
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
    return entry;
}

// A variant that wasn't built this time keeps its entry, as far as its files are still there.
static DistVariant carry_over(Arena *arena, const DistVariant *earlier)
{
    DistVariant entry = *earlier;
    entry.files = (StrList){0};
    for (size_t i = 0; i < earlier->files.count; i++)
        if (file_is_regular(path_join(arena, DIST_FOLDER, earlier->files.items[i])))
            strlist_push(arena, &entry.files, earlier->files.items[i]);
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
        StrList files = earlier->variants.items[i].files;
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
        for (size_t j = 0; j < indexes[i].variants.count; j++)
            for (size_t k = 0; k < indexes[i].variants.items[j].files.count; k++)
                map_add(arena, &listed, indexes[i].variants.items[j].files.items[k]);
    }
    // Files go before the record of them does, so that a crash here leaves none unaccounted for.
    for (size_t i = 0; i < plan->published.count; i++) {
        if (!remove_unlisted(arena, &plan->published.items[i], &listed, error))
            return false;
        bool updated = indexes[i].variants.count
                           ? dist_index_write(arena, DIST_FOLDER, &indexes[i], error)
                           : !plan->published.items[i].variants.count ||
                                 dist_remove_file(
                                     arena, DIST_FOLDER,
                                     path_join(arena, indexes[i].platform, DIST_INDEX_NAME), error);
        if (!updated)
            return false;
    }
    return true;
}
