#include "engine/fact_changes.h"

#include "base/path.h"

#include <inttypes.h>
#include <string.h>

const char *fact_changes_path(const FactChanges *changes, const char *path)
{
    return path_normalise(changes->arena, path_join(changes->arena, changes->folder, path));
}

static Map files_by_path(Arena *arena, Facts facts)
{
    Map map = {0};
    for (size_t i = 0; i < facts.count; i++)
        if (facts.items[i].kind == FACT_FILE)
            map_put(arena, &map, facts.items[i].path, &facts.items[i]);
    return map;
}

static const char *content_text(Arena *arena, const Fact *fact)
{
    return str_format(arena, "%.8s, %" PRIu64 " bytes", digest_text(fact->digest).hex,
                      fact->stamp.size);
}

// Some file systems call every file executable.
static bool is_tool(const FactChanges *changes, const char *path)
{
    static const char *const OTHERS[] = {".c", ".h", ".i", ".o", ".a", ".txt", NULL};
    return files_info(changes->files, path).executable && !strstr(path_name(path), ".so") &&
           !str_starts_any(path_extension(path), OTHERS);
}

static void add_content_change(const FactChanges *changes, CauseKind kind, const Fact *before,
                               const Fact *after)
{
    // What the build itself made has a relative path.
    if (path_is_absolute(before->path) && is_tool(changes, before->path))
        kind = CAUSE_TOOL;
    if (!digest_equal(before->digest, after->digest))
        causes_add(changes->arena, changes->causes,
                   (Cause){.kind = kind,
                           fact_changes_path(changes, before->path),
                           content_text(changes->arena, before),
                           content_text(changes->arena, after)});
}

static void add_path(const FactChanges *changes, CauseKind kind, const char *path)
{
    causes_add(changes->arena, changes->causes,
               (Cause){.kind = kind, fact_changes_path(changes, path)});
}

static void compare_file(const FactChanges *changes, const Fact *before, const Fact *after)
{
    Fact now = {0};
    if (after || files_digest(changes->files, before->path, &now.digest, &now.stamp))
        add_content_change(changes, CAUSE_FILE, before, after ? after : &now);
    else
        add_path(changes, CAUSE_REMOVED, before->path);
}

// The paths of the files that only the first list has.
static StrList files_only_in(const FactChanges *changes, Facts facts, Facts others)
{
    Map known = files_by_path(changes->arena, others);
    StrList paths = {0};
    for (size_t i = 0; i < facts.count; i++)
        if (facts.items[i].kind == FACT_FILE && !map_get(&known, facts.items[i].path))
            strlist_push(changes->arena, &paths, fact_changes_path(changes, facts.items[i].path));
    return paths;
}

static const char *ending_in(StrList paths, const char *tail)
{
    for (size_t i = 0; i < paths.count; i++)
        if (str_ends(paths.items[i], tail))
            return paths.items[i];
    return NULL;
}

// A new header may include the one that it hides, so that one can be in both lists.
static void add_appearance(const FactChanges *changes, const char *folder, const char *newcomer,
                           Facts before, Facts after)
{
    StrList read_now = files_only_in(changes, after, before);
    StrList read_before = files_only_in(changes, before, after);
    strlist_extend(changes->arena, &read_before, files_only_in(changes, before, (Facts){0}));
    if (!after.count)
        strlist_push(changes->arena, &read_now, newcomer);
    for (size_t i = 0; i < read_now.count; i++) {
        const char *found = read_now.items[i];
        const char *name = path_inside(found, newcomer) ? path_inside(found, folder) : NULL;
        const char *hidden = name ? ending_in(read_before, name) : NULL;
        if (hidden) {
            causes_add(changes->arena, changes->causes,
                       (Cause){.kind = CAUSE_SHADOW, found, hidden, found});
            return;
        }
    }
    add_path(changes, CAUSE_APPEARED, newcomer);
}

static void compare_folder(const FactChanges *changes, const Fact *fact, Facts before, Facts after)
{
    const char *folder = fact_changes_path(changes, fact->path);
    const char *end = fact->names.data + fact->names.size;
    for (const char *entry = fact->names.data; entry < end && *entry; entry += strlen(entry) + 1) {
        const char *spelled = path_join(changes->arena, fact->path, entry + 1);
        char status = fact_name_status(files_info(changes->files, spelled).type);
        if (status == '-' && *entry != '-')
            add_path(changes, CAUSE_REMOVED, spelled);
        else if (status != *entry && !changes->causes->omitted)
            add_appearance(changes, folder, fact_changes_path(changes, spelled), before, after);
    }
}

static Bytes folder_claim(Arena *arena, const Fact *fact)
{
    Buffer claim = {0};
    buffer_add(&claim, fact->path, strlen(fact->path) + 1);
    buffer_add_bytes(&claim, fact->names);
    size_t size = claim.size;
    return (Bytes){buffer_finish(&claim, arena), size};
}

void fact_changes_find(const FactChanges *changes, Facts before, Facts after)
{
    Arena *arena = changes->arena;
    Map files = files_by_path(arena, after), folders = {0};
    for (size_t i = 0; i < after.count; i++)
        if (after.items[i].kind == FACT_FOLDER)
            map_put_bytes(arena, &folders, folder_claim(arena, &after.items[i]), &after.items[i]);
    for (size_t i = 0; i < before.count; i++) {
        Fact fact = before.items[i];
        if (fact.kind == FACT_FILE) {
            compare_file(changes, &fact, map_get(&files, fact.path));
        } else if (fact.kind == FACT_FOLDER) {
            if (!map_get_bytes(&folders, folder_claim(arena, &fact)))
                compare_folder(changes, &fact, before, after);
        } else if (!fact_holds(&fact, changes->files)) {
            add_path(changes, fact.kind == FACT_ROOT ? CAUSE_MOVED : CAUSE_FILE, fact.path);
        }
    }
}

void fact_changes_of_inputs(const FactChanges *changes, Facts before, Facts after)
{
    Map now = files_by_path(changes->arena, after);
    for (size_t i = 0; i < before.count; i++) {
        const Fact *input = map_get(&now, before.items[i].path);
        if (input)
            add_content_change(changes, CAUSE_INPUT, &before.items[i], input);
    }
}

void fact_changes_of_input_names(const FactChanges *changes, Facts before, Facts after)
{
    StrList added = files_only_in(changes, after, before);
    StrList removed = files_only_in(changes, before, after);
    for (size_t i = 0; i < added.count; i++)
        add_path(changes, CAUSE_ADDED, added.items[i]);
    for (size_t i = 0; i < removed.count; i++)
        add_path(changes, CAUSE_REMOVED, removed.items[i]);
}
