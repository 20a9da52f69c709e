#include "starter/start.h"

#ifndef _WIN32

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

char *start_own_path(Pool *pool)
{
    char *real = realpath("/proc/self/exe", NULL);
    // A bare container or chroot may have no /proc.
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    real = real || !started_as ? real : realpath(started_as, NULL);
    char *path = real ? pool_copy(pool, real, strlen(real)) : NULL;
    free(real);
    return path;
}

const char *start_program(Pool *pool, const char *path, char **arguments, const char *assignment)
{
    if (*assignment)
        putenv(pool_copy(pool, assignment, strlen(assignment)));
    // Programs find their own files through their first argument.
    char *alone[] = {NULL, NULL};
    arguments = *arguments ? arguments : alone;
    arguments[0] = pool_copy(pool, path, strlen(path));
    execv(path, arguments);
    return strerror(errno);
}

#endif
