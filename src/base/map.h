// A hash table from strings, or any bytes, to pointers, in an arena. A zeroed Map is empty.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef struct MapEntry {
    Bytes key; // `data` is NULL in a free slot
    uint64_t hash;
    void *value;
} MapEntry;

typedef struct Map {
    MapEntry *slots; // to visit all entries, walk `capacity` slots
    size_t count, capacity;
} Map;

// NULL when absent.
void *map_get(const Map *map, const char *key);
void *map_get_bytes(const Map *map, Bytes key);
// The map keeps the key's pointer, so the key must live as long as the map.
void map_put(Arena *arena, Map *map, const char *key, void *value);
void map_put_bytes(Arena *arena, Map *map, Bytes key, void *value);
// Uses the map as a set. Returns whether the key is new.
bool map_add(Arena *arena, Map *map, const char *key);
