#include "report/sources.h"

#include "base/path.h"
#include "report/outside.h"

enum {
    BUILD_DEPTH = 6 // of a nested target's build folder under the journal's
};

static void merge_found(const Sources *sources, Timeline *timeline, StrList *warnings)
{
    Arena *arena = timeline->arena;
    StrList found = {0};
    bool has_tools = false;
    for (size_t i = 0; i < timeline->spans.count; i++)
        has_tools |= timeline->spans.items[i].event.hosting;
    if (has_tools)
        outside_find_ninja(arena, path_folder(arena, sources->journal), BUILD_DEPTH, &found);
    if (str_equal(timeline->origin, "run"))
        outside_find_ninja(arena, sources->folder, OUTSIDE_DEPTH, &found);
    for (size_t i = 0; i < timeline->folders.count; i++)
        outside_find_ninja(arena, timeline->folders.items[i], OUTSIDE_DEPTH, &found);
    for (size_t i = 0; i < found.count; i++) {
        Error error;
        if (!outside_merge_ninja(timeline, found.items[i], &error))
            strlist_push(arena, warnings, str_copy(arena, error.message));
    }
}

bool sources_read(Arena *arena, const Sources *sources, Timeline *timeline, StrList *warnings,
                  Error *error)
{
    if (sources->journal
            ? !timeline_read_journal(arena, sources->journal, timeline, error)
            : !outside_read_ninja(arena, sources->ninja_folders.items[0], timeline, error))
        return false;
    if (!timeline->title)
        timeline->title = path_name(sources->folder);
    for (size_t i = 0; i < sources->profiles.count; i++)
        if (!outside_merge_profile(timeline, sources->profiles.items[i], true, error))
            return false;
    for (size_t i = sources->journal ? 0 : 1; i < sources->ninja_folders.count; i++) {
        const char *folder = sources->ninja_folders.items[i];
        size_t before = timeline->spans.count;
        if (!outside_merge_ninja(timeline, folder, error))
            return false;
        if (timeline->spans.count == before)
            strlist_push(arena, warnings,
                         str_format(arena, "Ninja ran nothing in %s during this build", folder));
    }
    if (sources->journal)
        merge_found(sources, timeline, warnings);
    return true;
}
