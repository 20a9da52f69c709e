// Child processes. Each leads a process group that dies with this process, however that ends.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

typedef struct Command {
    StrList arguments;   // the first is looked for on PATH, unless it has a slash
    StrList environment; // changes to ours: NAME=VALUE sets, NAME unsets, the last one wins
    const char *folder;  // NULL: ours
    bool shares_output;  // writes straight to our standard output and error
    bool is_build;       // a build tool: all it prints is `output`, in order, and it is asked to
                         // stop before it is killed
    bool shares_input;   // may read our standard input, unless that is a terminal
    int input;           // a descriptor to be its standard input, or 0
} Command;

typedef struct Process {
    int id;               // also its group's
    int output, messages; // descriptors of what it printed, or -1
    double started;       // clock_seconds
    bool is_build;
} Process;

typedef struct ProcessResult {
    int status; // as a shell reports it: the exit code, or 128 + signal
    int signal; // the signal that ended it, or 0
    double wall_seconds;
    double cpu_seconds;   // with the children it waited for
    uint64_t peak_memory; // resident bytes of the largest process among them
    Buffer output, messages;
} ProcessResult;

bool process_start(Process *process, const Command *command, Error *error);
// If the process has ended, ends the rest of its group, fills in `result` and returns true.
bool process_collect(Process *process, ProcessResult *result);
// Kills the group and collects the process.
void process_kill(Process *process, ProcessResult *result);
// Starts a short helper and waits. False only if it couldn't start.
bool process_run(const Command *command, ProcessResult *result, Error *error);
void process_result_free(ProcessResult *result);

// Sleeps until a child ends, a stop signal arrives, one of the descriptors can be read, or the
// time is up. A negative time has no limit.
void process_wait_for_event(const int *descriptors, size_t count, double seconds);
// One more descriptor that ends every such sleep, or -1.
void process_also_wake_for(int descriptor);
// Whether that one has ended a sleep since the last call.
bool process_was_woken(void);

// Becomes the command. Returns only on failure.
bool process_replace(const Command *command, Error *error);

// From now on SIGINT, SIGTERM and SIGHUP are noted instead of ending this process.
void process_catch_stop_signals(void);
// The one that arrived, or 0.
int process_stop_signal(void);
// Ends this process by that signal, so that its parent sees why.
void process_die_of(int number);

int process_own_id(void);
// Has this folder removed if this process dies. It can name one folder; NULL withdraws it.
void process_remove_at_death(const char *folder);
