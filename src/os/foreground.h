// Running a command as a shell would: in our process group, with our terminal and standard input.
#pragma once

#include "os/process.h"

// Waits for the command, passing on the signals that are sent to this process alone. Fills in
// `status`, `signal` and `wall_seconds`. If the command can't start, the status is a shell's:
// 127 when it wasn't found, else 126.
bool foreground_run(const Command *command, ProcessResult *result, Error *error);

// Ends this process as the signal ended the command, but leaves no core file.
void foreground_die_of(int signal);
