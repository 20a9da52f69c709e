// The helper's one event loop: libcurl's transfers, timers and sockets. Callbacks run one at a
// time, and never from inside the call that set them up.
#pragma once

#include <curl/curl.h>
#include <stdbool.h>

// Each of these belongs to its caller, who keeps it in place while it is set.
typedef struct LoopTransfer {
    CURL *handle;
    void (*done)(void *context, CURLcode code); // it has left the loop by then
    void *context;
} LoopTransfer;

typedef struct LoopTimer {
    void (*ring)(void *context);
    void *context;
    double due; // the loop's own
} LoopTimer;

typedef struct LoopWatch {
    int descriptor;
    bool writes; // also call when it can be written to
    void (*ready)(void *context);
    void *context;
} LoopWatch;

bool loop_open(void);
// Until loop_stop.
void loop_run(void);
void loop_stop(void);
void loop_close(void);

// Takes the handle's CURLOPT_PRIVATE. Transfers share connections.
void loop_add_transfer(LoopTransfer *transfer);
// Stops one that isn't done. Not from libcurl's own callbacks.
void loop_remove_transfer(LoopTransfer *transfer);
// Rings once. Setting it again moves it.
void loop_set_timer(LoopTimer *timer, double seconds);
void loop_clear_timer(LoopTimer *timer);
void loop_add_watch(LoopWatch *watch);
void loop_remove_watch(LoopWatch *watch);
