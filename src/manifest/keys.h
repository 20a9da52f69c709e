// The manifest's keys: where each may stand, and what it takes.
#pragma once

#include "document/document.h"
#include "manifest/manifest.h"

// In the order that one mapping's keys take effect.
typedef enum Field {
    FIELD_STRUCTURE, // read by its owner, as `kind` and `targets` are
    FIELD_TOOLKIT,
    FIELD_ARCHS,
    FIELD_SOURCE_ARCHS,
    FIELD_GLIBC,
    FIELD_CPU,
    FIELD_SOURCES,
    FIELD_EXCLUDE,
    FIELD_NEEDS,
    FIELD_OUTPUT,
    FIELD_INCLUDE,
    FIELD_DEFINES,
    FIELD_FLAGS,
    FIELD_STD,
    FIELD_LINK,
    FIELD_LINK_FLAGS,
    FIELD_DEVICE_LINK_FLAGS,
    FIELD_REMOVE_FLAGS,
    FIELD_ENV,
    FIELD_RDC,
    FIELD_VARS,
    FIELD_BUNDLE,
    FIELD_OVERLAY,
    FIELD_CONTAINER,
    FIELD_RUN, // from here to FIELD_CONFIG_SETTINGS: see recipe.h
    FIELD_SOURCE,
    FIELD_INPUTS,
    FIELD_OUTPUTS,
    FIELD_DEPFILE,
    FIELD_COPY,
    FIELD_OWN_ARCHS,
    FIELD_OPTIONS,
    FIELD_STAGES,
    FIELD_PYTHON,
    FIELD_INSTALLER,
    FIELD_BUILD_REQUIRES,
    FIELD_INDEX,
    FIELD_ISOLATION,
    FIELD_EXTERNAL,
    FIELD_PAYLOADS,
    FIELD_PAYLOAD_VENDOR,
    FIELD_CONFIG_SETTINGS,
    FIELD_PRIVATE,
    FIELD_LANGUAGE,
    FIELD_BACKEND,
    FIELD_WHEN,
    FIELD_COUNT
} Field;

typedef enum Owner {
    OWNER_PROJECT = 1,
    OWNER_VARIANT = 2,
    OWNER_TARGET = 4, // one that Archway compiles
    OWNER_COMMAND = 8,
    OWNER_CMAKE = 16,
    OWNER_WHEEL = 32,
    OWNER_NESTED = OWNER_COMMAND | OWNER_CMAKE | OWNER_WHEEL
} Owner;

// The mapping that a key stands in.
typedef enum Place {
    PLACE_TOP = 1,      // the owner's own
    PLACE_BRANCH = 2,   // under a `when:` key, or the `cpu:` block
    PLACE_DEVICE = 4,   // `cuda:`, `rocm:`, `metal:`
    PLACE_LANGUAGE = 8, // `c:`, `cxx:`
    PLACE_PRIVATE = 16,
} Place;

typedef struct KeyUse {
    const char *name;
    Field field;
} KeyUse;

typedef VEC(KeyUse) KeyUses;

// The keys that may stand there. A new one also needs a row in generate/schema_keys.c.
KeyUses keys_standing(Arena *arena, Owner owner, Place place);
// Finds what the key at `index` of the map's items means there, or says why it can't stand there.
bool key_field(Arena *arena, const Node *map, size_t index, Owner owner, Place place, Field *field,
               Error *error);
