// The record of a build: a line of JSON for each step that ran or was restored.
#pragma once

#include "base/error.h"
#include "base/map.h"

#include <stdint.h>

enum {
    JOURNAL_VERSION = 1
};

typedef struct JournalEvent {
    const char *kind;    // as in StepIdentity
    const char *unit;    // the source, or the output of a link
    const char *arch;    // or NULL
    const char *variant; // or NULL
    const char *outcome; // "ran", "hit", "failed" or "cancelled"
    const char *level;   // of a whole compile: "object", "step", "fingerprint", "miss" or "plain"
    const char *reason;  // why a compile was passed through or not stored, or NULL
    const char *note;    // something the user should hear once, or NULL
    const char *verdict; // under --verify: "same", "different" or "unchecked"; else NULL
    const char *why;     // of a top-level step: what had changed, as in journal/why.h; or NULL
    bool nested;         // a part of a larger step, which has an event of its own
    bool executed;       // it started a process
    double start;        // clock_seconds
    double wall_seconds;
    double cpu_seconds;   // with its parts
    double saved_seconds; // CPU time that hits spared it and its parts
    uint64_t peak_memory;
    uint64_t cache_bytes; // stored or read, compressed
    unsigned attempts;
} JournalEvent;

// Starts an empty journal. Any number of processes may then append.
bool journal_start(const char *path, Error *error);
void journal_encode(Buffer *lines, const JournalEvent *event);

// Passes over damaged lines. The event lasts for the call.
typedef void JournalVisitor(void *context, const JournalEvent *event);
bool journal_read(const char *path, JournalVisitor *visit, void *context, Error *error);
