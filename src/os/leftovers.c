#include "os/leftovers.h"

bool folder_is_leftover(const char *name, FolderEntries entries)
{
    static const char *const MARKS[] = {"CMakeCache.txt", "CACHEDIR.TAG", "pyvenv.cfg",
                                        "conda-meta", NULL};
    static const char *const SETUPTOOLS[] = {"bdist.", "temp.linux-", "lib.linux-", NULL};
    for (size_t i = 0; i < entries.count; i++)
        if (str_among(entries.items[i].name, MARKS) ||
            (str_equal(name, "build") && str_starts_any(entries.items[i].name, SETUPTOOLS)))
            return true;
    return str_equal(name, "__pycache__") || str_ends(name, ".egg-info");
}
