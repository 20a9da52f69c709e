// Static libraries: GNU, BSD and Microsoft ar archives, and thin ones.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

typedef struct ArMember {
    const char *name;
    Bytes content; // points into the archive
    bool external; // in a thin archive: `name` is a path from its folder, and there is no content
} ArMember;

typedef VEC(ArMember) ArMembers;

bool ar_has_magic(Bytes file);
// Without the tables of symbols and names.
bool ar_read(Arena *arena, Bytes file, ArMembers *members, Error *error);
