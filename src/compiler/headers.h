// Turns the list of files that a preprocessor read into facts: their content, and every place
// where another file, had it been there, would have been read instead or as well.
#pragma once

#include "compiler/gcc_command.h"
#include "compiler/host_probe.h"

typedef struct Preprocessing {
    const GccCommand *command;
    const HostProbe *probe;
    StrList files_read;
    const char *scratch; // files under it are scanned, but are no facts. May be NULL
} Preprocessing;

// Adds to the step's facts, with those of the probe, and pins roots that mapping can't hide.
// Sets the step's reason if its result can't be kept.
void headers_witness(Step *step, const Preprocessing *preprocessing);
