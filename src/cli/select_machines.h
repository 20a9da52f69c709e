// The machines that `archway select` is asked to answer for.
#pragma once

#include "cli/cli.h"

typedef struct NamedMachine {
    const char *name;        // as the user gave it
    const char *place;       // for errors: "--machine", "machines.txt:3:1"
    const char *description; // as libarchway-select reads it; NULL for this machine
} NamedMachine;

typedef VEC(NamedMachine) NamedMachines;

// From each --machine and --machines.
bool select_read_machines(const Invocation *invocation, NamedMachines *machines, Error *error);
