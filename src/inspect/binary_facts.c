#include "inspect/binary_facts.h"

#include "os/mapping.h"

bool binary_facts_of(Arena *arena, const char *path, BinaryFacts *facts)
{
    Mapping mapping;
    bool read =
        mapping_open(&mapping, path, NULL) && binary_read(arena, mapping.bytes, facts, NULL);
    mapping_close(&mapping);
    return read;
}
