// Asks NVIDIA's driver in a child process, so that a broken one can't harm the application.
#include "select/system.h"

#ifndef _WIN32

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define DRIVER_LIBRARY "libcuda.so.1"

enum {
    REPLY_DESCRIPTOR = 3,
    MOST_ATTEMPTS = 3
};

// A child that is forked while another thread is inside dlopen may find the loader half changed.
static pthread_mutex_t loader_lock = PTHREAD_MUTEX_INITIALIZER;

static NvidiaFunction *find_function(void *library, const char *name)
{
    return (NvidiaFunction *)dlsym(library, name);
}

// A driver that the application has started refuses to work in a forked child. It is known to be
// sound, though, and can be asked here.
static bool ask_started_driver(NvidiaReply *reply)
{
    pthread_mutex_lock(&loader_lock);
    void *library = dlopen(DRIVER_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
    pthread_mutex_unlock(&loader_lock);
    if (!library) {
        dlerror(); // or the application would find our message
        return false;
    }
    NvidiaReply own;
    nvidia_query(library, find_function, false, &own);
    dlclose(library);
    if (own.outcome != NVIDIA_ANSWERED || own.error)
        return false;
    *reply = own;
    return true;
}

static void send_to_parent(const void *data, size_t size)
{
    for (ssize_t sent; size; size -= (size_t)sent, data = (const char *)data + sent)
        if ((sent = write(REPLY_DESCRIPTOR, data, size)) <= 0)
            _exit(1);
}

static void leave_at_once(void)
{
    _exit(1);
}

static void close_descriptors_from(int first)
{
    enum {
        CLOSE_RANGE = 436, // on every architecture, from Linux 5.9
        MOST_TO_TRY = 4096
    };
    if (syscall(CLOSE_RANGE, first, ~0U, 0) != 0)
        for (int descriptor = first; descriptor < MOST_TO_TRY; descriptor++)
            close(descriptor);
}

// Whatever the driver does now, it meets none of the application's files, terminal, signal
// handlers or exit handlers, and it ends even if the application dies first.
static void detach_from_application(int reply, unsigned timeout_ms)
{
    if (dup2(reply, REPLY_DESCRIPTOR) < 0)
        _exit(1);
    close_descriptors_from(REPLY_DESCRIPTOR + 1);
    for (int descriptor = 0; descriptor < REPLY_DESCRIPTOR; descriptor++)
        close(descriptor);
    for (int descriptor = 0; descriptor < REPLY_DESCRIPTOR; descriptor++)
        open("/dev/null", O_RDWR);
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    atexit(leave_at_once);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    alarm(timeout_ms / 1000 + 2);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

// glibc's fork resets the locks of malloc and of the loader, so this works though the application
// has other threads. It sends its id, a byte once the loader has returned, and the reply.
static void answer_in_child(int descriptor, unsigned timeout_ms, NvidiaReply *reply)
{
    detach_from_application(descriptor, timeout_ms);
    pid_t own = getpid();
    send_to_parent(&own, sizeof own);
    void *library = dlopen(DRIVER_LIBRARY, RTLD_LAZY);
    send_to_parent("", 1);
    if (library) {
        nvidia_query(library, find_function, true, reply);
    } else {
        // The message starts with the file at fault, which has a path once it was found.
        const char *cause = dlerror();
        bool absent = !cause || text_after(cause, DRIVER_LIBRARY ": ") ||
                      text_after(cause, "Error loading shared library " DRIVER_LIBRARY ": ");
        reply->outcome = absent ? NVIDIA_ABSENT : NVIDIA_UNLOADABLE;
        snprintf(reply->detail, sizeof reply->detail, "%s", absent ? "" : cause);
    }
    send_to_parent(reply, sizeof *reply);
    _exit(0);
}

// The one that answers is a grandchild. So nobody waits while the driver shuts down or hangs in the
// kernel, and the application is left no child to collect. Returns 0 or an errno.
static int start_child(int descriptor, unsigned timeout_ms, NvidiaReply *reply)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before); // on Linux, for this thread only
    pthread_mutex_lock(&loader_lock);
    pid_t child = fork();
    if (child == 0) {
        pid_t grandchild = fork();
        if (grandchild == 0)
            answer_in_child(descriptor, timeout_ms, reply);
        _exit(grandchild < 0 ? errno : 0);
    }
    int cause = child < 0 ? errno : 0, status = 0;
    pthread_mutex_unlock(&loader_lock);
    // This fails, and does no harm, if SIGCHLD is ignored or another thread collects children.
    if (child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status))
        cause = WEXITSTATUS(status);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return cause;
}

static long long now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

static NvidiaOutcome receive(int descriptor, void *data, size_t size, long long deadline)
{
    while (size) {
        long long left = deadline - now_ms();
        int ready = poll(&(struct pollfd){descriptor, POLLIN, 0}, 1, left > 0 ? (int)left : 0);
        if (ready == 0)
            return NVIDIA_TIMED_OUT;
        ssize_t got = ready > 0 ? read(descriptor, data, size) : -1;
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return NVIDIA_CRASHED;
        data = (char *)data + got;
        size -= (size_t)got;
    }
    return NVIDIA_ANSWERED;
}

// False if the child crashed in the loader.
static bool await_reply(int descriptor, unsigned timeout_ms, NvidiaReply *reply)
{
    long long deadline = now_ms() + timeout_ms;
    pid_t child = 0;
    char loaded;
    NvidiaOutcome outcome = receive(descriptor, &child, sizeof child, deadline);
    if (outcome == NVIDIA_ANSWERED)
        outcome = receive(descriptor, &loaded, 1, deadline);
    bool survived_loader = outcome != NVIDIA_CRASHED;
    if (outcome == NVIDIA_ANSWERED)
        outcome = receive(descriptor, reply, sizeof *reply, deadline);
    // Its end of the pipe is still open, so the id is still its own.
    if (outcome == NVIDIA_TIMED_OUT && child > 1)
        kill(child, SIGKILL);
    if (outcome != NVIDIA_ANSWERED)
        *reply = (NvidiaReply){.outcome = outcome};
    return survived_loader;
}

// False if it is worth another try: the application's own threads may have been in the loader.
static bool ask_child(unsigned timeout_ms, NvidiaReply *reply)
{
    *reply = (NvidiaReply){0};
    bool settled = true;
    int ends[2], cause;
    if (pipe2(ends, O_CLOEXEC) != 0) {
        cause = errno;
    } else {
        cause = start_child(ends[1], timeout_ms, reply);
        close(ends[1]);
        settled = cause || await_reply(ends[0], timeout_ms, reply);
        close(ends[0]);
    }
    if (cause) {
        reply->outcome = NVIDIA_NO_PROCESS;
        snprintf(reply->detail, sizeof reply->detail, "%s", strerror(cause));
    }
    return settled;
}

void system_ask_nvidia(unsigned timeout_ms, NvidiaReply *reply)
{
    int cancelling; // a cancelled thread would leave the lock held
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancelling);
    bool settled = ask_started_driver(reply);
    for (int attempt = 0; !settled && attempt < MOST_ATTEMPTS; attempt++)
        settled = ask_child(timeout_ms, reply);
    // Another thread may have been starting the driver at the moment of the fork.
    if (reply->outcome != NVIDIA_ABSENT && (reply->outcome != NVIDIA_ANSWERED || reply->error))
        ask_started_driver(reply);
    pthread_setcancelstate(cancelling, &cancelling);
}

#endif
