#include "network/cache.h"

#include "network/calls.h"
#include "network/downloads.h"
#include "network/loop.h"
#include "network/read_ahead.h"
#include "network/shared_costs.h"
#include "network/uploads.h"
#include "store/counters.h"
#include "store/upkeep.h"

static const double FINISH_TICK = 0.001;

static struct {
    Arena arena;
    const Settings *settings;
    Store store;
    bool usable;
    LoopTimer timer;
    void (*done)(void);
} cache;

void cache_open(const Settings *settings)
{
    cache.settings = settings;
    cache.store = store_open(&cache.arena, settings->cache, settings->compression);
    cache.usable = settings->remote_cache && calls_open(settings);
    downloads_open(&cache.store);
    uploads_open(&cache.store);
    shared_costs_open(&cache.store);
}

void cache_handle(Request *request)
{
    if (!cache.usable)
        request_reply(request, false, bytes_of(""));
    else if (request->kind == MESSAGE_LOOK_UP)
        downloads_look_up(request);
    else if (request->kind == MESSAGE_FETCH)
        downloads_fetch(request);
    else if (request->kind == MESSAGE_COSTS)
        shared_costs_fetch(request);
    else
        uploads_add(request);
}

static void see_if_done(void *context)
{
    (void)context;
    if (shared_costs_are_published() && uploads_are_done())
        cache.done();
    else
        loop_set_timer(&cache.timer, FINISH_TICK);
}

static void finish(void *context)
{
    server_drain(); // a launcher doesn't wait for its upload to be read
    Buffer list = {0};
    if (uploads_began()) {
        shared_costs_publish();
        read_ahead_own_list(&list);
    }
    if (list.size)
        uploads_put(read_ahead_own_name(), &list);
    cache.timer.ring = see_if_done;
    see_if_done(context);
}

void cache_finish(void (*done)(void))
{
    if (cache.done)
        return;
    cache.done = done;
    cache.timer.ring = finish;
    loop_set_timer(&cache.timer, 0);
}

void cache_close(void)
{
    if (cache.settings->remote_cache)
        calls_close();
    downloads_close();
    shared_costs_close();
    Counters none = {0};
    upkeep_settle(&cache.arena, &cache.store, &none, cache.settings->cache_size);
    arena_free(&cache.arena);
}
