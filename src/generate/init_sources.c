// Targets for plain sources: a program for each main(), and a library for the rest.
#include "base/map.h"
#include "base/path.h"
#include "generate/init_draft.h"
#include "generate/init_units.h"

#include <string.h>

static const char *const BLOCKS[SIDE_COUNT] = {
    [SIDE_CPU] = "cpu", [SIDE_CUDA] = "cuda", [SIDE_ROCM] = "rocm"};

// The files that one pattern such as src/*.c matches.
typedef struct Siblings {
    StrList all, chosen;
} Siblings;

static const char *sibling_pattern(Arena *arena, const char *path)
{
    const char *folder = str_slice(arena, path, (size_t)(path_name(path) - path));
    return str_format(arena, "%s*%s", draft_literal(arena, folder), path_extension(path));
}

// Patterns for the files, with wildcards and exclusions where those are shorter.
static StrList patterns_for(const Draft *draft, StrList paths, bool may_exclude)
{
    Arena *arena = draft->arena;
    Map groups = {0}, chosen = {0};
    StrList order = {0}, patterns = {0};
    for (size_t i = 0; i < paths.count; i++) {
        const char *pattern = sibling_pattern(arena, paths.items[i]);
        Siblings *group = map_get(&groups, pattern);
        if (!group) {
            group = ARENA_NEW(arena, Siblings);
            map_put(arena, &groups, pattern, group);
            strlist_push(arena, &order, pattern);
        }
        strlist_push(arena, &group->chosen, paths.items[i]);
        map_add(arena, &chosen, paths.items[i]);
    }
    for (size_t i = 0; i < draft->files.count; i++) {
        Arena scratch = {0};
        Siblings *group = map_get(&groups, sibling_pattern(&scratch, draft->files.items[i]));
        arena_free(&scratch);
        if (group)
            strlist_push(arena, &group->all, draft->files.items[i]);
    }
    for (size_t i = 0; i < order.count; i++) {
        const Siblings *group = map_get(&groups, order.items[i]);
        size_t others = group->all.count - group->chosen.count;
        bool wild = !others || (may_exclude && others + 1 < group->chosen.count);
        if (wild)
            strlist_push(arena, &patterns, order.items[i]);
        for (size_t j = 0; j < group->all.count; j++) {
            const char *path = group->all.items[j];
            if (wild != (map_get(&chosen, path) != NULL))
                strlist_push(arena, &patterns,
                             str_concat(arena, wild ? "!./" : "", draft_literal(arena, path)));
        }
    }
    return patterns;
}

static void add_setting(Arena *arena, StrList *settings, const char *key, StrList values)
{
    if (values.count)
        strlist_push(arena, settings, str_format(arena, "%s: %s", key, draft_list(arena, values)));
}

static bool has_side(const Draft *draft, Side side)
{
    return side == SIDE_CUDA ? draft->cuda : side == SIDE_ROCM ? draft->rocm : !draft->needs_gpu;
}

// Limits a target to the variants in which it has sources.
static void add_only(Draft *draft, const StrList paths[SIDE_COUNT])
{
    StrList backends = {0};
    bool everywhere = true;
    for (Side side = SIDE_CPU; side < SIDE_COUNT && !paths[SIDE_ALL].count; side++) {
        if (paths[side].count)
            strlist_push(draft->arena, &backends, BLOCKS[side]);
        everywhere &= paths[side].count || !has_side(draft, side);
    }
    if (!everywhere)
        buffer_format(&draft->targets, "    only: %s\n", draft_list(draft->arena, backends));
}

static void add_target(Draft *draft, const Survey *survey, const char *name, const char *kind,
                       const StrList paths[SIDE_COUNT])
{
    Arena *arena = draft->arena;
    buffer_format(&draft->targets, "  %s:\n    kind: %s\n", draft_word(arena, name), kind);
    add_only(draft, paths);
    // An exclusion would also take its files from the blocks below.
    bool may_exclude = !paths[SIDE_CPU].count;
    for (Side side = SIDE_ALL; side < SIDE_COUNT; side++) {
        if (side != SIDE_ALL && !has_side(draft, side))
            continue;
        StrList settings = {0};
        add_setting(arena, &settings, "sources", patterns_for(draft, paths[side], may_exclude));
        add_setting(arena, &settings, "include", side == SIDE_ALL ? survey->include : (StrList){0});
        add_setting(arena, &settings, "defines", survey->defines[side]);
        add_setting(arena, &settings, "link", survey->link[side]);
        if (side == SIDE_ALL && survey->has_openmp)
            strlist_push(arena, &settings, "flags: [-fopenmp]");
        if (settings.count && side == SIDE_ALL)
            buffer_format(&draft->targets, "    %s\n", strlist_join(arena, settings, "\n    "));
        else if (settings.count)
            buffer_format(&draft->targets, "    %s: {%s}\n", BLOCKS[side],
                          strlist_join(arena, settings, ", "));
    }
}

static const char *free_name(Arena *arena, Map *taken, const char *wanted)
{
    const char *name = wanted;
    for (unsigned number = 2; !map_add(arena, taken, name); number++)
        name = str_format(arena, "%s_%u", wanted, number);
    return name;
}

static const char *program_name(const Draft *draft, const char *path)
{
    const char *stem = path_without_extension(draft->arena, path_name(path));
    const char *folder = path_name(path_folder(draft->arena, path));
    if (str_equal(stem, "main"))
        stem = str_equal(folder, ".") || str_equal(folder, "src") ? draft->name : folder;
    return draft_name(draft->arena, stem);
}

// Several programs. They share a library if there are other sources.
static void add_programs(Draft *draft, const Survey *survey, const StrList rest[SIDE_COUNT],
                         bool has_rest)
{
    Arena *arena = draft->arena;
    Map taken = {0};
    const char *library = has_rest ? free_name(arena, &taken, "common") : NULL;
    if (library)
        add_target(draft, survey, library, "static", rest);
    bool library_everywhere = rest[SIDE_ALL].count > 0;
    for (size_t i = 0; i < survey->units.count; i++) {
        const SourceUnit *unit = &survey->units.items[i];
        if (!unit->outline.has_main)
            continue;
        const char *name = free_name(arena, &taken, program_name(draft, unit->path));
        StrList paths[SIDE_COUNT] = {0};
        strlist_push(arena, &paths[unit->side], unit->path);
        // The library passes its settings on, wherever it exists.
        add_target(draft, library_everywhere ? &(Survey){.has_openmp = survey->has_openmp} : survey,
                   name, "program", paths);
        if (library)
            buffer_format(&draft->targets, "    needs: [%s]\n", library);
    }
}

bool init_describe_sources(Draft *draft, Error *error)
{
    Arena *arena = draft->arena;
    Survey survey = init_survey(arena, draft->files);
    if (!survey.units.count) {
        error_usage(error, "there are no C, C++, CUDA or HIP sources in this folder");
        return error_hint(error, "go to the project's folder, or name it with -C");
    }
    StrList all[SIDE_COUNT] = {0}, rest[SIDE_COUNT] = {0};
    size_t programs = 0, host_programs = 0;
    for (size_t i = 0; i < survey.units.count; i++) {
        const SourceUnit *unit = &survey.units.items[i];
        strlist_push(arena, &all[unit->side], unit->path);
        if (!unit->outline.has_main)
            strlist_push(arena, &rest[unit->side], unit->path);
        programs += unit->outline.has_main;
        host_programs += unit->outline.has_main && unit->side == SIDE_ALL;
    }
    draft->rocm = all[SIDE_ROCM].count > 0;
    draft->cuda = all[SIDE_CUDA].count || (survey.host_needs_gpu && !draft->rocm);
    draft->needs_gpu = survey.host_needs_gpu ||
                       (programs ? !host_programs : !all[SIDE_ALL].count && !all[SIDE_CPU].count);

    if (survey.left_out.count)
        buffer_format(&draft->targets, "  # Left out: the sources in folders named %s.\n",
                      strlist_join(arena, survey.left_out, ", "));
    if (programs > 1)
        add_programs(draft, &survey, rest, programs < survey.units.count);
    else
        add_target(draft, &survey, draft->name, programs ? "program" : "shared", all);
    return true;
}
