// The records of a POSIX tar file. Everything belongs to root.
#pragma once

#include "base/buffer.h"

#include <stdint.h>

typedef enum TarType {
    TAR_FILE = '0',
    TAR_LINK = '2',
    TAR_FOLDER = '5'
} TarType;

typedef struct TarEntry {
    TarType type;
    const char *name;   // a folder's ends with a slash
    const char *target; // of a link
    unsigned mode;
    uint64_t size;
    uint64_t time; // seconds since 1970, below 2^33
} TarEntry;

// Long names and sizes of 8 GB or more go in an extended header.
void tar_add_header(Buffer *out, const TarEntry *entry);
// What follows content of this size.
Bytes tar_padding(uint64_t size);
Bytes tar_end(void);
