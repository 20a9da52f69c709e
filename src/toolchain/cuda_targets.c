// A toolkit's headers and libraries for other platforms, each in a folder under targets/.
#include "base/path.h"
#include "os/folder.h"
#include "toolchain/cuda.h"

static const char *targets_folder(Arena *arena, const CudaToolkit *toolkit)
{
    return path_join(arena, path_folder(arena, toolkit->programs), "targets");
}

StrList cuda_targets(Arena *arena, const CudaToolkit *toolkit)
{
    const char *folder = targets_folder(arena, toolkit);
    FolderEntries entries = {0};
    StrList names = {0};
    folder_list(arena, folder, &entries, NULL);
    for (size_t i = 0; i < entries.count; i++)
        if (file_is_regular(
                str_format(arena, "%s/%s/include/cuda_runtime.h", folder, entries.items[i].name)))
            strlist_push(arena, &names, entries.items[i].name);
    return names;
}

static StrList existing(Arena *arena, const char *folder, const char *const *names)
{
    StrList found = {0};
    for (; *names; names++) {
        const char *real = file_real_path(arena, path_join(arena, folder, *names));
        if (real)
            strlist_push_unique(arena, &found, real);
    }
    return found;
}

bool cuda_aim(Arena *arena, CudaToolkit *toolkit, const char *target)
{
    if (!strlist_has(cuda_targets(arena, toolkit), target))
        return false;
    const char *folder = path_join(arena, targets_folder(arena, toolkit), target);
    toolkit->target = target;
    toolkit->include_folders =
        existing(arena, folder, (const char *const[]){"include", "include/cccl", NULL});
    toolkit->library_folders = existing(arena, folder, (const char *const[]){"lib", NULL});
    toolkit->stub_folders = existing(arena, folder, (const char *const[]){"lib/stubs", NULL});
    return true;
}
