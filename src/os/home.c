#include "os/home.h"

#include "base/path.h"
#include "os/env.h"

#include <pwd.h>
#include <unistd.h>

const char *home_folder(Arena *arena)
{
    const char *home = env_get("HOME");
    if (home && path_is_absolute(home))
        return home;
    const struct passwd *account = getpwuid(getuid());
    return account && path_is_absolute(account->pw_dir) ? str_copy(arena, account->pw_dir) : NULL;
}
