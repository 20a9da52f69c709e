// What the schema says of each key of the manifest.
#pragma once

typedef struct SchemaKey {
    const char *name;
    const char *shape;   // one of schema.c's; NULL for a block of further keys
    const char *example; // JSON with single quotes, or NULL
    const char *description;
} SchemaKey;

// Ends with an empty one. "BLOCK.key" is a key under `bundle:` or its like.
extern const SchemaKey SCHEMA_KEYS[];
