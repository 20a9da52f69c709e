// Calls to the cache server: how many at once and in which order, how long each may take, when one
// is tried again, and when the server is left alone.
#pragma once

#include "network/backend.h"

// The first goes first.
typedef enum Urgency {
    URGENCY_AWAITED, // a step waits for it
    URGENCY_UPLOAD,
    URGENCY_LIKELY,   // the outputs of an entry that was read ahead
    URGENCY_POSSIBLE, // such an entry
    URGENCY_COUNT
} Urgency;

typedef struct Call Call;
struct Call {
    BackendCall wire; // fill in its first part, but for `done`
    Urgency urgency;
    void (*ended)(Call *call, Answer answer); // once, and not from inside calls_submit
    void *context;

    // The queue's own.
    bool queued;
    unsigned tries;
    double started, moved_at, not_before;
    uint64_t moved_before;
    Call *previous, *next;
};

// False, after a warning, if the settings or credentials can't be used.
bool calls_open(const Settings *settings);
// Ends what is left as failed.
void calls_close(void);

// The caller keeps the call in place until it has ended, and frees `wire.received`.
void calls_submit(Call *call);
// A step now waits for this call.
void calls_hurry(Call *call);
// Whether a call of this kind would be tried just now.
bool calls_can(Operation operation);
// For the caller who finds that what came is wrong.
void calls_report_damage(void);

// The server's name for an entry of some kind, such as "result". Each format has names of its own.
Digest calls_entry_name(const char *kind, Bytes name);
Call calls_get_entry(Digest name, Urgency urgency, void (*ended)(Call *, Answer), void *context);
