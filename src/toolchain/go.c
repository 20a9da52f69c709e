#include "toolchain/go.h"

#include "base/map.h"
#include "base/path.h"
#include "os/env.h"
#include "os/file.h"
#include "toolchain/probe.h"
#include "toolchain/programs.h"

StrList go_search(Arena *arena, StrList roots, StrList environment)
{
    static const char *const VARIABLES[] = {"GOROOT", "CONDA_PREFIX", NULL};
    StrList folders = program_folders(arena, roots, environment);
    for (const char *const *name = VARIABLES; *name; name++) {
        const char *root = env_get_changed(environment, *name);
        if (root)
            strlist_push(arena, &folders, path_join(arena, root, "bin"));
    }
    strlist_push(arena, &folders, "/usr/local/go/bin");

    StrList found = {0};
    Map seen = {0};
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = env_find_program(arena, path_join(arena, folders.items[i], "go"));
        const char *real = path ? file_real_path(arena, path) : NULL;
        if (real && map_add(arena, &seen, real))
            strlist_push(arena, &found, path);
    }
    return found;
}

typedef struct Probe {
    Arena *arena;
    GoInstallation *go;
} Probe;

static void finish(Step *step)
{
    const Probe *probe = step->context;
    const char *rest = probe_line(probe->arena, buffer_bytes(&step->result.output), "go version ");
    StrList words = str_split(probe->arena, rest, " ");
    if (!step_succeeded(step))
        probe->go->problem = probe_problem(probe->arena, step);
    else if (!words.count)
        probe->go->problem = "it doesn't answer \"version\" as Go does";
    else
        probe->go->version = words.items[0] + (str_starts(words.items[0], "go") ? 2 : 0);
}

void go_probe_add(Engine *engine, Arena *arena, GoInstallation *go)
{
    StrList command = {0};
    STRLIST_ADD(arena, &command, go->program, "version");
    Step *step = probe_add(engine, "go 1", command);
    step->command.arguments = command;
    // Otherwise a go.mod nearby could make it download another release, and answer for that.
    strlist_push(arena, &step->command.environment, "GOTOOLCHAIN=local");
    step->context = arena_copy(arena, &(Probe){arena, go}, sizeof(Probe));
    step->finished = finish;
}
