// application SITUATION DIST [OPTION...]: calls libarchway-select as an application in that
// situation would, and prints "STATUS NAME MESSAGE". Link it with --wrap=calloc.
#include "select/archway_select.h"

#include <assert.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 8,
    ROUNDS = 20
};

static const char *folder;
static const char *const *options;
static long allocations_left = -1; // without limit

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)
void *__real_calloc(size_t count, size_t size);
void *__wrap_calloc(size_t count, size_t size)
{
    if (allocations_left == 0)
        return NULL;
    if (allocations_left > 0)
        allocations_left--;
    return __real_calloc(count, size);
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

static ArchwaySelection *choose(void)
{
    return archway_select(folder, options);
}

static void *choose_often(void *first)
{
    for (int i = 0; i < ROUNDS; i++) {
        ArchwaySelection *own = choose();
        assert(archway_selection_count(own) == archway_selection_count(first));
        for (size_t rank = 0; rank < archway_selection_count(own); rank++)
            assert(strcmp(archway_selection_variant(own, rank, "reason"),
                          archway_selection_variant(first, rank, "reason")) == 0);
        archway_selection_free(own);
    }
    return NULL;
}

static ArchwaySelection *in_threads(void)
{
    ArchwaySelection *first = choose();
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, choose_often, first);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return first;
}

static ArchwaySelection *with_the_driver_started(void)
{
    int (*start)(unsigned) = (int (*)(unsigned))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit");
    start(0);
    return choose();
}

static ArchwaySelection *ignoring_children(void)
{
    signal(SIGCHLD, SIG_IGN);
    return choose();
}

static ArchwaySelection *without_standard_files(void)
{
    enum {
        ABOVE_ALL = 20
    };
    dup2(STDOUT_FILENO, ABOVE_ALL);
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        close(descriptor);
    ArchwaySelection *selection = choose();
    dup2(ABOVE_ALL, STDOUT_FILENO);
    return selection;
}

static void note_exit(void)
{
    FILE *file = fopen("exits", "a");
    fputs("exit\n", file);
    fclose(file);
}

static int lowest_free_descriptor(void)
{
    int descriptor = open("/dev/null", O_RDONLY);
    close(descriptor);
    return descriptor;
}

// With an exit handler and output that is still in its buffer.
static ArchwaySelection *watchful(void)
{
    atexit(note_exit);
    fputs("once ", stdout);
    int descriptor = lowest_free_descriptor();
    sigset_t mask;
    ArchwaySelection *selection = choose();
    pthread_sigmask(SIG_SETMASK, NULL, &mask);
    assert(!sigismember(&mask, SIGTERM));
    assert(descriptor == lowest_free_descriptor());
    assert(!dlerror() && !dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD));
    assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    return selection;
}

// Each allocation fails in turn.
static ArchwaySelection *short_of_memory(void)
{
    archway_selection_free(choose());
    size_t in_use = mallinfo2().uordblks;
    for (long allowed = 0;; allowed++) {
        allocations_left = allowed;
        ArchwaySelection *selection = choose();
        allocations_left = -1;
        if (archway_selection_status(selection) != ARCHWAY_SELECT_NO_MEMORY) {
            assert(allowed > 0);
            return selection;
        }
        assert(*archway_selection_message(selection) && !archway_selection_name(selection));
        assert(!archway_selection_file(selection, "app") && !archway_selection_count(selection));
        archway_selection_free(selection);
        assert(mallinfo2().uordblks == in_use);
    }
}

// `folder` is the index's text here.
static ArchwaySelection *with_every_cut(void)
{
    size_t whole = strlen(folder);
    for (size_t size = 0; size + 1 < whole; size++) {
        ArchwaySelection *selection = archway_select_from_index(folder, size, options);
        assert(archway_selection_status(selection) == ARCHWAY_SELECT_BAD_INDEX);
        archway_selection_free(selection);
    }
    return archway_select_from_index(folder, whole, options);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        ArchwaySelection *(*run)(void);
    } situations[] = {
        {"plain", choose},
        {"threads", in_threads},
        {"started", with_the_driver_started},
        {"ignoring", ignoring_children},
        {"closed", without_standard_files},
        {"watchful", watchful},
        {"memory", short_of_memory},
        {"cuts", with_every_cut},
    };
    for (size_t i = 0; count > 2 && i < sizeof situations / sizeof situations[0]; i++) {
        if (strcmp(arguments[1], situations[i].name) != 0)
            continue;
        folder = arguments[2];
        options = (const char *const *)arguments + 3;
        ArchwaySelection *selection = situations[i].run();
        const char *name = archway_selection_name(selection);
        printf("%d %s %s\n", archway_selection_status(selection), name ? name : "-",
               archway_selection_message(selection));
        archway_selection_free(selection);
        return 0;
    }
    return 2;
}
