// A folder with a gzip file for each file of each variant, for a program to embed.
#pragma once

#include "package/contents.h"

#define PAYLOAD_INDEX_NAME "payloads.json"

enum {
    PAYLOAD_INDEX_VERSION = 1
};

// The index without its `per: platform` files, which may themselves hold the payloads.
DistIndex payload_variants(Arena *arena, const DistIndex *index);
