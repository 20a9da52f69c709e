#include "build/driver_alias.h"

#include "build/work_folder.h"
#include "os/folder.h"

static const char *const LIBRARIES[] = {"cuda", "nvidia-ml", NULL};

// Named after the toolkit, not the variant, so that equal links of two variants stay one step.
const char *driver_alias_folder(Arena *arena, const CudaToolkit *toolkit)
{
    if (!toolkit || !toolkit->stub_folders.count)
        return NULL;
    Digest place = digest_of(bytes_of(toolkit->stub_folders.items[0]));
    return str_format(arena, WORK_FOLDER "/driver/%.12s", digest_text(place).hex);
}

static bool make_link(const char *stub, const char *path, Error *error)
{
    return stamp_equal(file_info(stub).stamp, file_info(path).stamp) ||
           file_make_link(stub, path, error);
}

bool driver_alias_make(Arena *arena, const CudaToolkit *toolkit, Error *error)
{
    const char *folder = driver_alias_folder(arena, toolkit);
    if (folder && !file_is_folder(folder) && !folder_make(folder, error))
        return false;
    for (const char *const *name = LIBRARIES; folder && *name; name++) {
        const char *stub = cuda_find_library(arena, toolkit, *name).path;
        const char *alias = str_format(arena, "%s/lib%s.so", folder, *name);
        if (stub && (!make_link(stub, alias, error) ||
                     !make_link(stub, str_concat(arena, alias, ".1"), error)))
            return false;
    }
    return true;
}
