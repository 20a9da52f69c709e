// The program that `kind: starter` builds: it runs the best variant's program in its own place.
// Archway carries its source, with that of libarchway-select, as one file: see cmake/starter.cmake.
#include "select/archway_select.h"
#include "select/system.h"
#include "starter/start.h"

#include <stdio.h>
#include <string.h>

// The build defines both.
#ifndef STARTER_PROGRAM
#define STARTER_PROGRAM "main" // which file of the variant it runs
#define STARTER_INDEX "."      // the folder of variants.idx, from its own
#endif

// As shells and env(1) have them, so that they can be told from most programs' own.
enum {
    EXIT_NO_CHOICE = 125,
    EXIT_CANNOT_RUN = 126
};

static void say(const char *own_name, const char *message)
{
    if (*message)
        fprintf(stderr, "%s: %s\n", own_name, message);
}

static int choose_and_start(Pool *pool, char **arguments)
{
    char *folder = start_own_path(pool), *slash = folder ? strrchr(folder, '/') : NULL;
    if (!slash) {
        say(STARTER_PROGRAM, "can't tell which folder this program is in");
        return EXIT_NO_CHOICE;
    }
    *slash = '\0';
    const char *own_name = slash + 1, *options[] = {"file=" STARTER_PROGRAM, NULL};
    ArchwaySelection *selection = archway_select(
        system_absolute_path(pool, pool_format(pool, "%s/%s", folder, STARTER_INDEX)), options);
    say(own_name, archway_selection_message(selection));
    const char *path = archway_selection_file(selection, STARTER_PROGRAM);
    if (path) {
        fflush(stderr);
        const char *cause = start_program(pool, path, arguments,
                                          archway_selection_variant(selection, 0, "visibility"));
        say(own_name, pool_format(pool, "can't run %s: %s", path, cause));
    }
    int status = path ? EXIT_CANNOT_RUN : EXIT_NO_CHOICE;
    archway_selection_free(selection);
    return status;
}

int main(int count, char **arguments)
{
    (void)count;
#ifdef _WIN32
    system_serve_as_child();
#endif
    static Pool pool;
    if (setjmp(pool.exhausted)) {
        say(STARTER_PROGRAM, "out of memory");
        return EXIT_NO_CHOICE;
    }
    return choose_and_start(&pool, arguments);
}
