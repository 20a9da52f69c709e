// One action on its way through a server: its inputs go up, it runs, its outputs come down.
#pragma once

#include "network/delivery.h"
#include "remote/action.h"

// Belongs to its caller, who keeps it in place until execution_free.
typedef struct Execution {
    ReapiServer *server;
    Arena arena;
    Action action;
    void (*progressed)(void *context, ActionStage stage); // mustn't end any execution
    void (*done)(void *context);                          // never from inside execution_start
    void *context;

    GrpcStatus status;
    ActionOutcome outcome; // if the status is OK, though the command may have failed

    // The execution's own.
    BlobName name;
    Delivery delivery;
    GrpcCall call;
    LoopTimer timer;
    unsigned failures;
    double call_began;
    const char *operation; // the server's name for it, or NULL
    bool ended, cached, skips_cache;
    GrpcStatus verdict;                // of an operation that has ended
    const Reapi__ActionResult *result; // likewise, or NULL
    struct Download *downloads;
    size_t download_count, downloading;
} Execution;

// The server's capabilities must be known.
void execution_start(Execution *execution);
// In any state.
void execution_free(Execution *execution);
