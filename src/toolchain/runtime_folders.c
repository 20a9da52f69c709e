#include "toolchain/runtime_folders.h"

#include "base/path.h"
#include "toolchain/cuda.h"
#include "toolchain/rocm.h"

static void add_if_there(Arena *arena, StrList *folders, const char *folder)
{
    const char *real = file_real_path(arena, folder);
    if (real)
        strlist_push_unique(arena, folders, real);
}

StrList runtime_folders_of_compiler(Arena *arena, StrList compiler, StrList environment)
{
    Command command = {0};
    strlist_extend(arena, &command.arguments, compiler);
    strlist_push(arena, &command.arguments, "-print-search-dirs");
    strlist_extend(arena, &command.environment, environment);
    strlist_push(arena, &command.environment, "LC_ALL=C");
    ProcessResult result = {0};
    StrList folders = {0}, lines = {0};
    if (process_run(&command, &result, NULL))
        lines = str_split(arena, buffer_text(&result.output), "\n");
    process_result_free(&result);
    for (size_t i = 0; i < lines.count; i++) {
        const char *list = str_after(lines.items[i], "libraries: =");
        StrList named = str_split(arena, list ? list : "", ":");
        for (size_t j = 0; j < named.count; j++)
            add_if_there(arena, &folders, named.items[j]);
    }
    return folders;
}

StrList runtime_folders_of_toolkits(Arena *arena, StrList roots)
{
    StrList tops = {0}, folders = {0};
    CudaToolkits cuda = cuda_search(arena, roots);
    for (size_t i = 0; i < cuda.count; i++)
        strlist_push(arena, &tops, path_folder(arena, path_folder(arena, cuda.items[i].nvcc)));
    RocmToolkits rocm = rocm_search(arena, roots);
    for (size_t i = 0; i < rocm.count; i++)
        if (rocm.items[i].root)
            strlist_push(arena, &tops, rocm.items[i].root);
    for (size_t i = 0; i < tops.count; i++) {
        add_if_there(arena, &folders, path_join(arena, tops.items[i], "lib64"));
        add_if_there(arena, &folders, path_join(arena, tops.items[i], "lib"));
    }
    return folders;
}
