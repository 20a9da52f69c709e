#include "bundle/data.h"

#include "base/path.h"
#include "inspect/inspection.h"
#include "os/folder.h"

#include <string.h>

enum {
    DEPTH_LIMIT = 16
};

typedef struct Gathering {
    Search *search;
    BundleFile *library;
    const DataRule *rule;
    StrList present, shipped; // the processors that files name
} Gathering;

// "gfx90a" from "Kernels.so-000-gfx90a-xnack-.hsaco", or NULL. A folder's name counts too.
static const char *processor_in(Arena *arena, const char *path)
{
    for (const char *at = strstr(path, "gfx"); at; at = strstr(at + 3, "gfx")) {
        if (at[3] < '0' || at[3] > '9')
            continue;
        size_t generic = 3 + strspn(at + 3, "0123456789-");
        if (str_starts(at + generic, "generic"))
            return str_slice(arena, at, generic + strlen("generic"));
        return str_slice(arena, at, 3 + strspn(at + 3, "0123456789abcdef"));
    }
    return NULL;
}

// Code for a generic target runs on several processors, each of which has its own data.
static bool serves(const char *processor, const char *target)
{
    const AmdProcessor *data = amd_processor_find(processor), *code = amd_processor_find(target);
    return str_equal(processor, target) ||
           (data && data->generic && str_equal(data->generic, target)) ||
           (code && code->generic && str_equal(code->generic, processor));
}

static bool is_wanted(Gathering *gathering, const char *name)
{
    Arena *arena = gathering->search->arena;
    const char *processor = gathering->rule->per_gpu ? processor_in(arena, name) : NULL;
    if (!processor)
        return true;
    AmdTargets targets = gathering->search->request->amd_targets;
    bool wanted = targets.count == 0;
    for (size_t i = 0; i < targets.count; i++)
        wanted |= serves(processor, targets.items[i].processor);
    strlist_push_unique(arena, &gathering->present, processor);
    if (wanted)
        strlist_push_unique(arena, &gathering->shipped, processor);
    return wanted;
}

static bool gather(Gathering *gathering, const char *path, const char *name, unsigned depth,
                   Error *error)
{
    Search *search = gathering->search;
    Arena *arena = search->arena;
    FileInfo info = file_info(path);
    if (info.type == FILE_FOLDER) {
        FolderEntries entries = {0};
        search_note(search, path);
        if (depth > DEPTH_LIMIT)
            return error_set(error, "%s: the links to folders here go round in a circle", path);
        if (!folder_list(arena, path, &entries, error))
            return false;
        for (size_t i = 0; i < entries.count; i++)
            if (!gather(gathering, path_join(arena, path, entries.items[i].name),
                        path_join(arena, name, entries.items[i].name), depth + 1, error))
                return false;
        return true;
    }
    if (!is_wanted(gathering, name))
        return true;
    search_note(search, path);
    BundleFile *file = ARENA_NEW(arena, BundleFile);
    *file = (BundleFile){.role = BUNDLE_DATA,
                         .source = file_real_path(arena, path),
                         .name = name,
                         .parent = gathering->library,
                         .size = info.stamp.size};
    if (info.type != FILE_REGULAR || !file->source)
        return error_set(error, "%s is data of %s, but not a file that can be read", path,
                         gathering->library->name);
    VEC_PUSH(arena, &search->bundle->files, file);
    return true;
}

static const char *find_data(const Gathering *gathering)
{
    Arena *arena = gathering->search->arena;
    const char *homes[] = {gathering->library->origin,
                           path_folder(arena, gathering->library->source)};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        for (const char *const *folder = gathering->rule->folders; *folder; folder++) {
            const char *path = path_join(arena, homes[i], *folder);
            search_note(gathering->search, path);
            if (file_exists(path))
                return path;
        }
    return NULL;
}

// Without its data, rocBLAS aborts the process at the first call.
static bool check_targets(const Gathering *gathering, const char *folder, Error *error)
{
    AmdTargets targets = gathering->search->request->amd_targets;
    for (size_t i = 0; i < targets.count; i++) {
        bool served = false;
        for (size_t j = 0; j < gathering->shipped.count; j++)
            served |= serves(gathering->shipped.items[j], targets.items[i].processor);
        if (served)
            continue;
        error_set(error, "%s has no data for %s in %s", gathering->library->name,
                  targets.items[i].processor, folder);
        StrList present = gathering->present;
        strlist_sort(present);
        return error_hint(error, "it has %s; drop that target, or use a ROCm that has it",
                          present.count ? strlist_join(gathering->search->arena, present, " ")
                                        : "none at all");
    }
    return true;
}

static StrList intersection(Arena *arena, StrList a, StrList b)
{
    StrList both = {0};
    for (size_t i = 0; i < a.count; i++)
        if (strlist_has(b, a.items[i]))
            strlist_push(arena, &both, a.items[i]);
    return both;
}

static bool add_rule(Gathering *gathering, Error *error)
{
    const DataRule *rule = gathering->rule;
    const char *path = find_data(gathering);
    if (!path) {
        error_set(error, "%s needs its data, %s, but there is none in %s", gathering->library->name,
                  rule->shipped, gathering->library->origin);
        return error_hint(error, "install it there, or exclude the library");
    }
    return gather(gathering, path, rule->shipped, 0, error) &&
           (!rule->per_gpu || check_targets(gathering, path, error));
}

AmdTargets bundle_find_amd_targets(Arena *arena, const BundleRequest *request)
{
    Inspection inspection = {0};
    for (size_t i = 0; i < request->inputs.count; i++)
        inspect_path(arena, request->inputs.items[i].source, &inspection);
    AmdTargets targets = {0};
    for (size_t i = 0; i < inspection.files.count; i++) {
        const InspectedFile *file = &inspection.files.items[i];
        for (size_t j = 0; file->facts.format != BINARY_NONE && j < file->containers.count; j++) {
            const DeviceContainer *container = &file->containers.items[j];
            for (size_t k = 0; k < container->images.count; k++)
                if (container->images.items[k].kind == IMAGE_AMD_CODE)
                    amd_targets_add(arena, &targets, container->images.items[k].amd);
        }
    }
    return targets;
}

bool bundle_add_data(Search *search, Error *error)
{
    Arena *arena = search->arena;
    Bundle *bundle = search->bundle;
    bool first = true;
    for (size_t i = 0, count = bundle->files.count; i < count; i++) {
        BundleFile *library = bundle->files.items[i];
        if (library->facts.format == BINARY_NONE)
            continue;
        DataRules rules = bundle_data_of(arena, &bundle->rules, library->name);
        for (size_t j = 0; j < rules.count; j++) {
            if (library->role == BUNDLE_INPUT && search->request->inputs_bring_data &&
                !rules.items[j].per_gpu)
                continue;
            Gathering gathering = {.search = search, .library = library, .rule = &rules.items[j]};
            if (!add_rule(&gathering, error))
                return false;
            if (!rules.items[j].per_gpu)
                continue;
            bundle->blas_targets =
                first ? gathering.shipped
                      : intersection(arena, bundle->blas_targets, gathering.shipped);
            first = false;
        }
    }
    strlist_sort(bundle->blas_targets);
    return true;
}
