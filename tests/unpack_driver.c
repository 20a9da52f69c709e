// usage: unpack_driver HOW FOLDER VARIANT [OPTION...]
// Calls libarchway-unpack and prints "status, files written, folder or message" for each call.
// A VARIANT of "-" is all files. HOW is:
//   once      one call
//   threads   eight calls at once
//   trickle   through a reader that gives 7 bytes at a time
//   pause     through a reader that waits for a line of input in the middle of a large file
//   fork      through a reader that forks a short-lived child; then it starts the file cpu/run
//   hold      one call, whose result is kept until a line of input comes
#include "unpack/archway_unpack.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char *how, *folder, *variant;
static const char *const *options;

static int64_t read_slowly(void *context, const char *name, uint64_t offset, void *buffer,
                           size_t size)
{
    int *paused = context;
    if (!strcmp(how, "trickle")) {
        size = size < 7 ? size : 7;
    } else if (!strcmp(how, "fork")) {
        if (strstr(name, ".gz") && fork() == 0) {
            usleep(200000);
            _exit(0);
        }
    } else if (offset && strstr(name, ".gz") && !(*paused)++) {
        puts("paused");
        getchar();
    }
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "rb");
    if (!file)
        return -errno;
    size_t count = fseek(file, (long)offset, SEEK_SET) ? 0 : fread(buffer, 1, size, file);
    fclose(file);
    return (int64_t)count;
}

static void *call(void *unused)
{
    int paused = 0;
    ArchwayUnpacked *unpacked =
        strstr("trickle pause fork", how)
            ? archway_unpack_from_reader(read_slowly, &paused, variant, options)
            : archway_unpack(folder, variant, options);
    const char *result = archway_unpacked_folder(unpacked);
    printf("%d %zu %s%s\n", archway_unpacked_status(unpacked), archway_unpacked_written(unpacked),
           result ? result : "", archway_unpacked_message(unpacked));
    if (!strcmp(how, "hold"))
        getchar();
    const char *program = archway_unpacked_file(unpacked, "cpu/run");
    if (!strcmp(how, "fork") && program && execl(program, program, NULL) != 0)
        perror(program);
    archway_unpacked_free(unpacked);
    return unused;
}

int main(int count, char **words)
{
    if (count < 4)
        return 2;
    how = words[1];
    folder = words[2];
    variant = strcmp(words[3], "-") != 0 ? words[3] : NULL;
    options = (const char *const *)words + 4;
    setvbuf(stdout, NULL, _IOLBF, 0);
    pthread_t threads[8];
    int started = strcmp(how, "threads") != 0 ? 1 : 8;
    for (int i = 0; i < started; i++)
        if (pthread_create(&threads[i], NULL, call, NULL) != 0)
            return 2;
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
