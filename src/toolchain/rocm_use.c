// Commands and libraries of a ROCm toolchain.
#include "base/path.h"
#include "os/file.h"
#include "toolchain/rocm.h"

static void add_places(Arena *arena, const RocmToolkit *toolkit, StrList *command)
{
    strlist_push(arena, command, str_concat(arena, "--rocm-path=", toolkit->root));
    if (toolkit->bitcode)
        strlist_push(arena, command,
                     str_concat(arena, "--rocm-device-lib-path=", toolkit->bitcode));
}

StrList rocm_compile_command(Arena *arena, const RocmToolkit *toolkit)
{
    StrList command = {0};
    strlist_push(arena, &command, toolkit->compiler);
    if (toolkit->is_hipcc)
        return command;
    add_places(arena, toolkit, &command);
    // clang would search them last, after the headers of another ROCm in /usr/include.
    if (!str_equal(toolkit->root, "/usr"))
        STRLIST_ADD(arena, &command, "-isystem", path_join(arena, toolkit->root, "include"));
    return command;
}

StrList rocm_environment(Arena *arena, const RocmToolkit *toolkit)
{
    StrList changes = {0};
    STRLIST_ADD(arena, &changes, str_concat(arena, "ROCM_PATH=", toolkit->root),
                str_concat(arena, "HIP_PATH=", toolkit->root), "HIP_PLATFORM=amd");
    return changes;
}

// Called by its real path, it takes the lld of its own release.
StrList rocm_clang_command(Arena *arena, const RocmToolkit *toolkit)
{
    StrList command = {0};
    STRLIST_ADD(arena, &command, toolkit->clang, "--driver-mode=g++");
    add_places(arena, toolkit, &command);
    return command;
}

AmdTargets rocm_native_targets(Arena *arena, const RocmToolkit *toolkit)
{
    const char *programs[] = {path_join(arena, path_folder(arena, toolkit->clang), "amdgpu-arch"),
                              path_join(arena, toolkit->root, "bin/rocm_agent_enumerator")};
    AmdTargets targets = {0};
    for (size_t p = 0; p < COUNT_OF(programs) && !targets.count; p++) {
        Command command = {0};
        strlist_push(arena, &command.arguments, programs[p]);
        ProcessResult result = {0};
        bool ran = process_run(&command, &result, NULL) && result.status == 0;
        StrList words = str_split(arena, ran ? buffer_text(&result.output) : "", " \n");
        for (size_t i = 0; i < words.count; i++) {
            AmdTarget target;
            if (amd_target_parse(arena, words.items[i], &target, NULL) &&
                !amd_processor_is_generic(target.processor))
                amd_targets_add(arena, &targets, target);
        }
        process_result_free(&result);
    }
    return targets;
}

const char *rocm_find_library(Arena *arena, const RocmToolkit *toolkit, const char *name)
{
    static const char *const ENDINGS[] = {"so", "a"};
    for (size_t i = 0; toolkit->library_folder && i < COUNT_OF(ENDINGS); i++) {
        const char *path =
            str_format(arena, "%s/lib%s.%s", toolkit->library_folder, name, ENDINGS[i]);
        if (file_is_regular(path))
            return path;
    }
    return NULL;
}

bool rocm_is_own_library(const char *name)
{
    static const char *const NAMES[] = {"amdhip64",  "hiprtc",    "hipblas",   "hipblaslt",
                                        "rocblas",   "hipfft",    "rocfft",    "hiprand",
                                        "rocrand",   "hipsparse", "rocsparse", "hipsolver",
                                        "rocsolver", "MIOpen",    "rccl",      NULL};
    return str_among(name, NAMES);
}
