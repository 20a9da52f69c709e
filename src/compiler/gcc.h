// The front end for gcc and clang: one step, cached whole.
#pragma once

#include "compiler/headers.h"

// The `prepare` hook of a step whose context is a CompileRequest.
void gcc_prepare(Step *step);

// Adds what it lists to `files`. False if that is nothing.
bool gcc_read_depfile(Arena *arena, const char *depfile, StrList *files);
// Reads the depfile that a compile wrote with -MD, and witnesses what it lists.
void gcc_witness_depfile(Step *step, const char *depfile, Preprocessing preprocessing);
