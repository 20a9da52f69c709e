#include "network/read_ahead.h"

#include "base/map.h"
#include "format/checksum.h"
#include "network/calls.h"
#include "os/runtime.h"
#include "remote/entry.h"

enum {
    SHORTEST_LIST = 8,
    LONGEST_LIST = ENTRY_LIMIT / DIGEST_SIZE - 1,
    MOST_LISTS = 32,
    // Each hit pays for this many more, which bounds what is fetched in vain.
    KEYS_PER_HIT = 12,
};

typedef struct List {
    Call call;
    VEC(Digest) early_hits; // before it arrived
    const Digest *keys;
    size_t count;
} List;

typedef struct Place {
    const List *list;
    size_t index;
} Place;

static struct {
    Arena arena;
    ReadAheadFetcher *fetch;
    Digest own_name;
    VEC(Digest) own_keys;
    Map listed; // the keys among those
    Map seen;   // keys that were asked for or fetched
    Map lists;  // name -> List
    Map places; // key -> Place, in the first list that had it
    size_t lists_asked;
} ahead;

// Returns whether it is new.
static bool add_to_set(Map *set, Digest key)
{
    if (map_get_bytes(set, digest_bytes(&key)))
        return false;
    map_put_bytes(&ahead.arena, set, digest_bytes(arena_copy(&ahead.arena, &key, sizeof key)), set);
    return true;
}

void read_ahead_note_key(Digest key)
{
    add_to_set(&ahead.seen, key);
    if (ahead.own_keys.count < LONGEST_LIST && add_to_set(&ahead.listed, key))
        VEC_PUSH(&ahead.arena, &ahead.own_keys, key);
}

// False if no list has the key. It goes round, since this build's order may be another.
static bool read_on_from(Digest key)
{
    const Place *place = map_get_bytes(&ahead.places, digest_bytes(&key));
    size_t left = KEYS_PER_HIT;
    for (size_t i = 1; place && left && i < place->list->count; i++) {
        Digest next = place->list->keys[(place->index + i) % place->list->count];
        if (add_to_set(&ahead.seen, next) && ahead.fetch(next))
            left--;
    }
    return place != NULL;
}

static void list_ended(Call *call, Answer answer)
{
    List *list = call->context;
    Bytes bytes = buffer_bytes(&call->wire.received);
    if (answer == ANSWER_DONE && checksum_unseal(&bytes)) {
        list->keys = arena_copy(&ahead.arena, bytes.data, bytes.size);
        list->count = bytes.size / DIGEST_SIZE;
    }
    buffer_free(&call->wire.received);
    for (size_t i = 0; i < list->count; i++)
        if (!map_get_bytes(&ahead.places, digest_bytes(&list->keys[i])))
            map_put_bytes(&ahead.arena, &ahead.places, digest_bytes(&list->keys[i]),
                          arena_copy(&ahead.arena, &(Place){list, i}, sizeof(Place)));
    for (size_t i = 0; i < list->early_hits.count; i++)
        read_on_from(list->early_hits.items[i]);
}

void read_ahead_note_hit(Digest key, Digest name)
{
    if (read_on_from(key))
        return;
    List *list = map_get_bytes(&ahead.lists, digest_bytes(&name));
    if (!list) {
        list = ARENA_NEW(&ahead.arena, List);
        list->call = calls_get_entry(name, URGENCY_AWAITED, list_ended, list);
        map_put_bytes(&ahead.arena, &ahead.lists, digest_bytes(&list->call.wire.name), list);
    }
    VEC_PUSH(&ahead.arena, &list->early_hits, key);
    // One hit may be all that this command wants.
    if (list->early_hits.count == 2 && ahead.lists_asked++ < MOST_LISTS)
        calls_submit(&list->call);
}

Digest read_ahead_own_name(void)
{
    return ahead.own_name;
}

void read_ahead_own_list(Buffer *out)
{
    if (ahead.own_keys.count < SHORTEST_LIST)
        return;
    buffer_add(out, ahead.own_keys.items, ahead.own_keys.count * sizeof(Digest));
    checksum_seal(out);
}

void read_ahead_open(ReadAheadFetcher *fetch)
{
    uint64_t unique[] = {runtime_unique_number(), runtime_unique_number()};
    ahead.fetch = fetch;
    ahead.own_name = calls_entry_name("list", (Bytes){(const char *)unique, sizeof unique});
}

void read_ahead_close(void)
{
    arena_free(&ahead.arena);
}
