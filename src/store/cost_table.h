// One small file of cost records, which any number of processes update. docs/formats.md describes
// it.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

enum {
    COST_TABLE_LIMIT = 1024
}; // records; the oldest give way

// Hashes of the parts of an identity.
typedef struct CostName {
    uint64_t name;   // the kind and the unit's file name, or its extension for a family
    uint64_t path;   // the whole unit; 0 for a family, which stands for many units
    uint32_t folder; // the name of the folder that the unit is in
    uint32_t arch;
} CostName;

typedef struct CostRecord {
    CostName name;
    uint32_t milliseconds;
    uint32_t kilobytes; // 0: unknown
} CostRecord;

typedef VEC(CostRecord) CostRecords;

// A zeroed table is empty, and lives in memory alone.
typedef struct CostTable {
    const char *path;
    CostRecords records; // the file's, with `unsaved` applied
    CostRecords unsaved; // observations
} CostTable;

void cost_table_load(Arena *arena, CostTable *table);
void cost_table_observe(Arena *arena, CostTable *table, CostRecord observation);
// Applies the observations to the file as it is now. They are dropped if that can't be done.
void cost_table_save(Arena *arena, CostTable *table);
// Adds to the file at `path` those records of another such file that it lacks, as its oldest.
// Appends the new content to `merged`, unless that is NULL or there are no records.
void cost_table_merge(Arena *arena, const char *path, Bytes theirs, Buffer *merged);
