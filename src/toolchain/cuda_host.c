#include "toolchain/cuda_host.h"

#include "base/map.h"
#include "os/env.h"

typedef struct Chooser {
    Engine *engine;
    Arena *arena;
    Map trials; // by all that they consist of
    Map added;  // those of this round, which have no verdict yet
} Chooser;

// NULL while the verdict is still to come.
static const CudaTrial *verdict(Chooser *chooser, CudaTrial wanted)
{
    Arena *arena = chooser->arena;
    const char *key =
        str_format(arena, "%p\t%s\t%s\t%s", (const void *)wanted.toolkit,
                   strlist_join(arena, wanted.host, "\n"), strlist_join(arena, wanted.flags, "\n"),
                   strlist_join(arena, wanted.environment, "\n"));
    CudaTrial *trial = map_get(&chooser->trials, key);
    if (trial)
        return map_get(&chooser->added, key) ? NULL : trial;
    trial = arena_copy(arena, &wanted, sizeof wanted);
    map_put(arena, &chooser->trials, key, trial);
    map_add(arena, &chooser->added, key);
    cuda_trial_add(chooser->engine, arena, trial);
    return NULL;
}

// With nothing of the project in it, so that one trial serves every target and every project.
static CudaTrial bare_trial(Arena *arena, const CudaHostChoice *choice, StrList host)
{
    CudaTrial trial = {choice->toolkit, .host = host};
    strlist_extend(arena, &trial.environment, choice->search.environment);
    STRLIST_ADD(arena, &trial.environment, "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS");
    return trial;
}

static bool has_own_flags(const CudaHostChoice *choice)
{
    return choice->own_flags.count ||
           env_get_changed(choice->search.environment, "NVCC_PREPEND_FLAGS") ||
           env_get_changed(choice->search.environment, "NVCC_APPEND_FLAGS");
}

static void try_others(Chooser *chooser, CudaHostChoice *choice)
{
    Arena *arena = chooser->arena;
    const char *variable = host_tool_variable(arena, HOST_CUDA_CXX, &choice->search);
    if (variable && !str_starts(variable, "CXX"))
        return;
    FileStamp preferred = file_info(choice->preferred.items[0]).stamp;
    StrList others = host_compilers_installed(arena, &choice->search);
    for (size_t i = 0; i < others.count; i++) {
        if (stamp_equal(file_info(others.items[i]).stamp, preferred))
            continue;
        StrList host = {0};
        strlist_push(arena, &host, others.items[i]);
        strlist_extend(arena, &host, choice->added);
        const CudaTrial *trial = verdict(chooser, bare_trial(arena, choice, host));
        if (trial && !trial->problem)
            choice->command = host;
        if (!trial || !trial->problem)
            return;
    }
}

// Goes as far as the verdicts so far allow.
static void advance(Chooser *chooser, CudaHostChoice *choice)
{
    const CudaTrial *trial =
        verdict(chooser, bare_trial(chooser->arena, choice, choice->preferred));
    const CudaTrial *bare = trial;
    if (trial && trial->problem && has_own_flags(choice))
        trial = verdict(chooser, (CudaTrial){choice->toolkit, choice->preferred, choice->own_flags,
                                             .environment = choice->search.environment});
    if (trial && !trial->problem) {
        choice->command = choice->preferred;
    } else if (trial) {
        choice->refusal = bare;
        try_others(chooser, choice);
    }
}

void cuda_hosts_choose(Engine *engine, Arena *arena, CudaHostChoices choices)
{
    Chooser chooser = {engine, .arena = arena};
    do {
        chooser.added = (Map){0};
        for (size_t i = 0; i < choices.count; i++)
            if (!choices.items[i]->command.count)
                advance(&chooser, choices.items[i]);
        if (chooser.added.count)
            engine_run(engine);
    } while (chooser.added.count && !process_stop_signal());
}

const char *cuda_host_refusal(Arena *arena, const CudaHostChoice *choice)
{
    CudaVersion version = choice->toolkit->support.version;
    return str_format(arena, "CUDA %u.%u can't use %s: %s", version.major, version.minor,
                      choice->preferred.items[0], choice->refusal->problem);
}
