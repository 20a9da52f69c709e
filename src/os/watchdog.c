#include "os/watchdog.h"

#include "os/folder.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct Notice {
    int group;             // positive: watch; negative: forget; 0: a folder follows
    char folder[PATH_MAX]; // sent only as far as it goes
} Notice;

static int channel = -1;
static pid_t watchdog;

// Inherited locks and pipes must not outlive their owner.
static void close_all_but_input(void)
{
#ifdef SYS_close_range
    if (syscall(SYS_close_range, 1U, ~0U, 0U) == 0)
        return;
#endif
    for (int descriptor = 1; descriptor < 4096; descriptor++)
        close(descriptor);
}

static void watch(void)
{
    Arena arena = {0};
    VEC(int) groups = {0};
    const char *folder = "";
    Notice notice = {0};
    for (ssize_t got; (got = recv(STDIN_FILENO, &notice, sizeof notice, 0)) != 0;) {
        if (got < 0 && errno != EINTR)
            break;
        if (got < 0)
            continue;
        if (notice.group > 0)
            VEC_PUSH(&arena, &groups, notice.group);
        else if (notice.group == 0)
            folder = str_slice(&arena, notice.folder, (size_t)got - sizeof notice.group);
        for (size_t i = 0; i < groups.count; i++)
            if (groups.items[i] == -notice.group)
                groups.items[i] = groups.items[--groups.count];
    }
    for (size_t i = 0; i < groups.count; i++)
        kill(-groups.items[i], SIGKILL);
    // A dying compiler can still create a file.
    for (int tries = 0; *folder && tries < 20 && !folder_remove_tree(folder, NULL); tries++)
        usleep(10 * 1000);
}

// Reaps the watchdog: in a container there may be no other process that would.
static void stop(void)
{
    shutdown(channel, SHUT_WR);
    while (waitpid(watchdog, NULL, 0) < 0 && errno == EINTR)
        continue;
}

void watchdog_start(void)
{
    int ends[2];
    if (channel >= 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    watchdog = fork();
    if (watchdog == 0) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_SETMASK, &all, NULL);
        dup2(ends[0], STDIN_FILENO);
        close_all_but_input();
        watch();
        _exit(0);
    }
    close(ends[0]);
    if (watchdog < 0) {
        close(ends[1]);
        return;
    }
    setpgid(watchdog, watchdog); // out of reach of a kill aimed at our group
    channel = ends[1];
    atexit(stop);
}

static void tell(const void *notice, size_t size)
{
    while (channel >= 0 && send(channel, notice, size, MSG_NOSIGNAL) < 0 && errno == EINTR)
        continue;
}

void watchdog_watch_group(int group)
{
    tell(&group, sizeof group);
}

void watchdog_forget_group(int group)
{
    watchdog_watch_group(-group);
}

void watchdog_watch_folder(const char *folder)
{
    Notice notice = {0};
    size_t length = strlen(folder);
    if (length >= sizeof notice.folder)
        return;
    memcpy(notice.folder, folder, length + 1);
    tell(&notice, sizeof notice.group + length);
}
