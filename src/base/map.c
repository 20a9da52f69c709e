#include "base/map.h"

#include <string.h>

// Only spreads keys over slots: nothing stored depends on it.
static uint64_t spread(Bytes key)
{
    const uint64_t odd = 0x9e3779b97f4a7c15U;
    uint64_t hash = key.size;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= key.size; at += sizeof word) {
        memcpy(&word, key.data + at, sizeof word);
        hash = (hash ^ word) * odd;
        hash ^= hash >> 32;
    }
    for (; at < key.size; at++)
        hash = (hash ^ (unsigned char)key.data[at]) * odd;
    // The low bits choose the slot, and must depend on the last word's high bytes too.
    hash *= odd;
    return hash ^ (hash >> 32);
}

static MapEntry *find_slot(const Map *map, Bytes key, uint64_t hash)
{
    for (size_t at = hash;; at++) {
        MapEntry *slot = &map->slots[at & (map->capacity - 1)];
        if (!slot->key.data || (slot->hash == hash && bytes_equal(slot->key, key)))
            return slot;
    }
}

static void grow(Arena *arena, Map *map)
{
    Map larger = {.count = map->count, .capacity = map->capacity ? map->capacity * 4 : 16};
    larger.slots = ARENA_ARRAY(arena, MapEntry, larger.capacity);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key.data)
            *find_slot(&larger, map->slots[i].key, map->slots[i].hash) = map->slots[i];
    *map = larger;
}

void *map_get_bytes(const Map *map, Bytes key)
{
    return map->count ? find_slot(map, key, spread(key))->value : NULL;
}

void *map_get(const Map *map, const char *key)
{
    return map_get_bytes(map, bytes_of(key));
}

void map_put_bytes(Arena *arena, Map *map, Bytes key, void *value)
{
    if (map->count * 4 >= map->capacity * 3)
        grow(arena, map);
    uint64_t hash = spread(key);
    MapEntry *slot = find_slot(map, key, hash);
    if (!slot->key.data) {
        *slot = (MapEntry){.key = key, .hash = hash};
        map->count++;
    }
    slot->value = value;
}

void map_put(Arena *arena, Map *map, const char *key, void *value)
{
    map_put_bytes(arena, map, bytes_of(key), value);
}

bool map_add(Arena *arena, Map *map, const char *key)
{
    size_t before = map->count;
    map_put(arena, map, key, (void *)key);
    return map->count > before;
}
