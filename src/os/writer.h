// A new file, written piece by piece. The first failure is kept until the file is closed.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

typedef struct Writer {
    const char *path;
    int descriptor;
    int failure;   // errno, or 0
    uint64_t size; // so far
} Writer;

// Makes missing folders. The file must not exist.
Writer writer_open(const char *path);
void writer_add(Writer *writer, Bytes bytes);
// Overwrites bytes that were added before.
void writer_patch(Writer *writer, uint64_t offset, Bytes bytes);
bool writer_close(Writer *writer, Error *error);
