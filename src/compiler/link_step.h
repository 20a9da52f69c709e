// What the three kinds of link share. Private to compiler/link*.c.
#pragma once

#include "compiler/link.h"
#include "compiler/link_facts.h"

typedef struct Link {
    LinkRequest request;
    const char *scratch;
    Step *search_folders; // the part that asks the driver where it looks
    Step *linker_help;    // the part that asks the linker what it is
    const char *depfile;  // where the tool was told to list what it read, or NULL
    bool traced;          // the linker was told to print every file it looks for
} Link;

// Adds variables that the tool reads to the key. `names` ends with NULL.
void link_key_variables(Step *step, const char *const *names);
// Adds the program that the tool would find on PATH to the key.
void link_key_program(Step *step, const char *name);
// Adds a part that runs `command` and `question`, and calls `resume` when all parts have ended.
Step *link_ask(Step *step, StrList command, const char *question, StepHook *resume);
// Sets the step's command, with `more` arguments that only serve to watch it.
void link_set_command(Step *step, StrList more);

LinkFacts link_facts_start(Step *step);
// Without `complete` facts the result is remembered in the work folder, but isn't cached.
void link_facts_finish(Step *step, LinkFacts *facts, bool complete);

void link_host_prepare(Step *step);
void link_host_start(Step *step);
void link_device_prepare(Step *step);
void link_device_start(Step *step);
