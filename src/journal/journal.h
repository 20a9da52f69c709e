// The record of a build: a line of JSON for each step that ran or was restored.
#pragma once

#include "base/error.h"
#include "base/map.h"

#include <stdint.h>

enum {
    JOURNAL_VERSION = 1
};

// Ids are unique within a journal, whichever process wrote them, and below 2^53. 0 is none.
typedef VEC(uint64_t) JournalIds;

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
    const char *why;     // of a top-level step: what had changed, as in engine/cause.h; or NULL
    const char *message; // the start of what a failed step printed, or NULL
    bool nested;         // a part of a larger step, which has an event of its own
    bool executed;       // it started a process
    bool remote;         // it ran on another machine, or its hit came from a remote cache
    bool hosting;        // its process is a build tool, whose compiles have events of their own
    double start;        // clock_seconds
    double wall_seconds;
    double cpu_seconds;   // with its parts, and the steps that it is the host of
    double parts_seconds; // their share of that, if it also started a process
    double saved_seconds; // CPU time that hits spared it and its parts
    uint64_t peak_memory;
    uint64_t cache_bytes;  // stored or read, compressed
    uint64_t output_bytes; // of a step for one architecture
    unsigned attempts;

    uint64_t id;
    uint64_t root;    // the top-level step that it is a part of
    uint64_t host;    // the top-level step whose build tool started its launcher
    JournalIds needs; // what had to end before its command began or, without one, before it ended

    // Of a step that asked this machine for a slot.
    double queued_seconds;   // from asking until the last attempt began
    double lost_seconds;     // that earlier attempts ran for
    unsigned cores;          // that it was given
    uint64_t claimed_memory; // likewise
    unsigned budget_cores;   // all that its process could use then
    uint64_t budget_memory;  // likewise; 0 if there was no limit
} JournalEvent;

// What a journal says of the whole build. Any field may be absent.
typedef struct JournalRun {
    double start;        // clock_seconds
    double time;         // that moment, in seconds since 1970
    const char *command; // this and the rest come from `archway run`
    double end;          // clock_seconds
    StrList folders;     // of its sources and outputs
} JournalRun;

// Starts an empty journal. Any number of processes may then append.
bool journal_start(const char *path, Error *error);
void journal_encode(Buffer *lines, const JournalEvent *event);
// Says that the command has ended now.
void journal_finish(const char *path, const char *command, StrList folders);
// Appends the events of `inner` to `outer`. Those without a host get `host`.
void journal_adopt(const char *outer, const char *inner, uint64_t host);

// Passes over damaged lines. The event lasts for the call.
typedef void JournalVisitor(void *context, const JournalEvent *event);
bool journal_read(const char *path, JournalVisitor *visit, void *context, Error *error);
// The same, with `run` filled in. That and each event's `needs` are in `arena`.
bool journal_read_run(Arena *arena, const char *path, JournalRun *run, JournalVisitor *visit,
                      void *context, Error *error);
// The same for a journal in memory. False if it is none.
bool journal_parse(Arena *arena, Bytes text, JournalRun *run, JournalVisitor *visit, void *context);
