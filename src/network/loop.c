#include "network/loop.h"

#include "base/vec.h"
#include "os/clock.h"

#include <stdlib.h>

enum {
    KEPT_CONNECTIONS = 256
};

static struct {
    Arena arena;
    CURLM *multi;
    VEC(LoopTimer *) timers;
    VEC(LoopWatch *) watches; // a removed one is NULL until the next turn
    bool stopped;
} loop;

bool loop_open(void)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK || !(loop.multi = curl_multi_init()))
        return false;
    curl_multi_setopt(loop.multi, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    return true;
}

void loop_stop(void)
{
    loop.stopped = true;
}

void loop_close(void)
{
    curl_multi_cleanup(loop.multi);
    curl_global_cleanup();
    arena_free(&loop.arena);
}

void loop_add_transfer(LoopTransfer *transfer)
{
    curl_easy_setopt(transfer->handle, CURLOPT_PRIVATE, transfer);
    curl_multi_add_handle(loop.multi, transfer->handle);
}

void loop_remove_transfer(LoopTransfer *transfer)
{
    curl_multi_remove_handle(loop.multi, transfer->handle);
}

void loop_clear_timer(LoopTimer *timer)
{
    for (size_t i = loop.timers.count; i-- > 0;)
        if (loop.timers.items[i] == timer)
            loop.timers.items[i] = loop.timers.items[--loop.timers.count];
}

void loop_set_timer(LoopTimer *timer, double seconds)
{
    loop_clear_timer(timer);
    timer->due = clock_seconds() + seconds;
    VEC_PUSH(&loop.arena, &loop.timers, timer);
}

void loop_add_watch(LoopWatch *watch)
{
    VEC_PUSH(&loop.arena, &loop.watches, watch);
}

void loop_remove_watch(LoopWatch *watch)
{
    for (size_t i = 0; i < loop.watches.count; i++)
        if (loop.watches.items[i] == watch)
            loop.watches.items[i] = NULL;
}

static LoopTimer *next_timer(void)
{
    LoopTimer *next = NULL;
    for (size_t i = 0; i < loop.timers.count; i++)
        if (!next || loop.timers.items[i]->due < next->due)
            next = loop.timers.items[i];
    return next;
}

static void ring_timers(void)
{
    double now = clock_seconds();
    for (LoopTimer *timer; (timer = next_timer()) && timer->due <= now;) {
        loop_clear_timer(timer);
        timer->ring(timer->context);
    }
}

static void advance_transfers(void)
{
    int count = 0;
    curl_multi_perform(loop.multi, &count);
    for (CURLMsg *message; (message = curl_multi_info_read(loop.multi, &count));) {
        if (message->msg != CURLMSG_DONE)
            continue;
        char *own = NULL;
        CURLcode code = message->data.result;
        curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &own);
        LoopTransfer *transfer = (LoopTransfer *)(void *)own;
        loop_remove_transfer(transfer);
        transfer->done(transfer->context, code);
    }
}

static void wait_and_serve_watches(void)
{
    size_t count = 0;
    struct curl_waitfd *waits = heap_alloc((loop.watches.count + 1) * sizeof *waits);
    for (size_t i = 0; i < loop.watches.count; i++) {
        LoopWatch *watch = loop.watches.items[i];
        if (!watch)
            continue;
        short events = CURL_WAIT_POLLIN | (watch->writes ? CURL_WAIT_POLLOUT : 0);
        waits[count] = (struct curl_waitfd){watch->descriptor, events, 0};
        loop.watches.items[count++] = watch;
    }
    loop.watches.count = count;
    const LoopTimer *timer = next_timer();
    double seconds = timer ? timer->due - clock_seconds() : 60;
    curl_multi_poll(loop.multi, waits, (unsigned)count,
                    seconds > 0 ? (int)(seconds * 1000 + 0.999) : 0, NULL);
    for (size_t i = 0; i < count; i++)
        if (waits[i].revents && loop.watches.items[i])
            loop.watches.items[i]->ready(loop.watches.items[i]->context);
    free(waits);
}

void loop_run(void)
{
    while (!loop.stopped) {
        wait_and_serve_watches();
        // Before the timers, so that no answer which has arrived is taken for silence.
        advance_transfers();
        ring_timers();
    }
}
