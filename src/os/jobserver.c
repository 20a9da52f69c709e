#include "os/jobserver.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

// Takes the next word off MAKEFLAGS, where a backslash protects a space.
static bool next_word(const char **rest, Buffer *word)
{
    const char *at = *rest + strspn(*rest, " \t");
    buffer_clear(word);
    for (; *at && *at != ' ' && *at != '\t'; at++) {
        at += at[0] == '\\' && at[1];
        buffer_add_char(word, *at);
    }
    *rest = at;
    return word->size > 0;
}

// The last one counts. After "--" come variables.
static const char *find_address(Arena *arena, const char *makeflags)
{
    const char *address = NULL;
    Buffer word = {0};
    while (next_word(&makeflags, &word) && !str_equal(word.data, "--")) {
        const char *value = str_after(word.data, "--jobserver-auth=");
        value = value ? value : str_after(word.data, "--jobserver-fds=");
        address = value ? str_copy(arena, value) : address;
    }
    buffer_free(&word);
    return address;
}

// Make closes the pipe for ordinary recipes but still names it, so the numbers may be anything's.
static bool is_inherited_pipe(long descriptor, int mode, struct stat *status)
{
    return descriptor > STDERR_FILENO && descriptor < 1 << 20 &&
           fcntl((int)descriptor, F_GETFD) == 0 &&
           (fcntl((int)descriptor, F_GETFL) & O_ACCMODE) == mode &&
           fstat((int)descriptor, status) == 0 && S_ISFIFO(status->st_mode);
}

// Opening the pipe anew lets us read without blocking, and without changing that for make.
static const char *pipe_path(Arena *arena, const char *address)
{
    char *rest = NULL;
    long source = strtol(address, &rest, 10);
    long sink = *rest == ',' ? strtol(rest + 1, NULL, 10) : -1;
    struct stat first;
    struct stat second;
    if (!is_inherited_pipe(source, O_RDONLY, &first) ||
        !is_inherited_pipe(sink, O_WRONLY, &second) || first.st_ino != second.st_ino)
        return NULL;
    return str_format(arena, "/proc/self/fd/%ld", source);
}

bool jobserver_connect(Jobserver *server, const char *makeflags)
{
    *server = (Jobserver){.descriptor = -1};
    Arena arena = {0};
    const char *address = makeflags ? find_address(&arena, makeflags) : NULL;
    const char *path = address ? str_after(address, "fifo:") : NULL;
    if (address && !path)
        path = pipe_path(&arena, address);
    struct stat status;
    if (path && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        server->descriptor = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    arena_free(&arena);
    return server->descriptor >= 0;
}

void jobserver_close(Jobserver *server)
{
    if (server->descriptor >= 0) {
        jobserver_hold(server, 0);
        close(server->descriptor);
    }
    buffer_free(&server->tokens);
    server->descriptor = -1;
}

size_t jobserver_spare(const Jobserver *server)
{
    int count = 0;
    return ioctl(server->descriptor, FIONREAD, &count) == 0 && count > 0 ? (size_t)count : 0;
}

bool jobserver_hold(Jobserver *server, size_t count)
{
    Buffer *tokens = &server->tokens;
    if (tokens->size < count) {
        size_t missing = count - tokens->size;
        ssize_t got = read(server->descriptor, buffer_reserve(tokens, missing), missing);
        buffer_commit(tokens, got > 0 ? (size_t)got : 0);
    }
    while (tokens->size > count) {
        if (write(server->descriptor, &tokens->data[tokens->size - 1], 1) == 1 || errno != EINTR)
            tokens->size--;
    }
    return tokens->size == count;
}
