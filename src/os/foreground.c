#include "os/foreground.h"

#include "os/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STATUS_NOT_EXECUTABLE = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128
};

typedef struct SignalState {
    sigset_t mask;
    struct sigaction on_child;
} SignalState;

static void hold_signals(sigset_t *held, SignalState *before)
{
    static const int SIGNALS[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigemptyset(held);
    for (size_t i = 0; i < COUNT_OF(SIGNALS); i++)
        sigaddset(held, SIGNALS[i]);
    sigprocmask(SIG_BLOCK, held, &before->mask);
    // Were SIGCHLD ignored, the status would be lost.
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &before->on_child);
}

static void restore_signals(const SignalState *before)
{
    sigaction(SIGCHLD, &before->on_child, NULL);
    sigprocmask(SIG_SETMASK, &before->mask, NULL);
}

// Writes the error to `failure` if the command can't start.
_Noreturn static void become_command(const Command *command, pid_t parent, int failure)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (getppid() != parent)
        _exit(STATUS_SIGNALLED + SIGTERM);
    Error error = {0};
    process_replace(command, &error);
    bool told = write(failure, &error, sizeof error) == sizeof error;
    _exit(told && error.system_code != ENOENT ? STATUS_NOT_EXECUTABLE : STATUS_NOT_FOUND);
}

// The terminal signals the whole group, except that only a session's leader hears a hang-up.
static bool reached_only_us(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGHUP && getsid(0) == getpid();
    return signal->si_pid != child;
}

static void wait_for(pid_t child, const sigset_t *held, ProcessResult *result)
{
    int status = 0;
    // As a container's first process, this one also inherits every orphan.
    for (pid_t ended; (ended = waitpid(-1, &status, WNOHANG)) != child && ended >= 0;) {
        siginfo_t signal;
        if (ended == 0 && sigwaitinfo(held, &signal) > 0 && signal.si_signo != SIGCHLD &&
            reached_only_us(&signal, child))
            kill(child, signal.si_signo);
    }
    result->signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result->status = result->signal ? STATUS_SIGNALLED + result->signal : WEXITSTATUS(status);
    // Those that the command got too must not end this process before it has reported.
    while (sigtimedwait(held, NULL, &(struct timespec){0}) > 0)
        continue;
}

bool foreground_run(const Command *command, ProcessResult *result, Error *error)
{
    *result = (ProcessResult){.status = STATUS_NOT_EXECUTABLE};
    int failure[2];
    if (pipe2(failure, O_CLOEXEC | O_NONBLOCK) != 0)
        return error_system(error, "can't start %s", command->arguments.items[0]);
    sigset_t held;
    SignalState before;
    hold_signals(&held, &before);
    double started = clock_seconds();
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        restore_signals(&before);
        become_command(command, parent, failure[1]);
    }
    bool ran = child > 0 || error_system(error, "can't start %s", command->arguments.items[0]);
    if (ran) {
        wait_for(child, &held, result);
        Error cause;
        ran = read(failure[0], &cause, sizeof cause) != sizeof cause ||
              error_set(error, "%s", cause.message);
    }
    result->wall_seconds = clock_seconds() - started;
    restore_signals(&before);
    close(failure[0]);
    close(failure[1]);
    return ran;
}

void foreground_die_of(int signal)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    process_die_of(signal);
}
