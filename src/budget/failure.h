// Why a command failed, and whether another attempt could go better.
#pragma once

#include "budget/state.h"
#include "os/process.h"

typedef enum FailureKind {
    FAILURE_OWN,        // a compile error, or anything else that would only happen again
    FAILURE_KILLED,     // it, or a program that it ran, was killed from outside
    FAILURE_ALLOCATION, // it couldn't get memory
    FAILURE_NO_SPACE,   // it couldn't write a file
} FailureKind;

// Of a command that didn't succeed.
FailureKind failure_kind(const ProcessResult *result);

// After the `failures`th kill or failed allocation of a step, at `peak` bytes and under a budget of
// `budget` bytes: gives `need` more room, or returns false when trying again is pointless.
bool failure_make_room(Need *need, FailureKind kind, unsigned failures, uint64_t peak,
                       uint64_t budget);

// After how many seconds a running step should be named as perhaps never ending.
double failure_patience(const Need *need);
