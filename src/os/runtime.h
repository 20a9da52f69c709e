// Where, and how, a user's processes keep what they share while they run.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

// A folder that only this user can write to, made if needed. It doesn't depend on TMPDIR.
const char *runtime_folder(Arena *arena, Error *error);
// A number that no other process or call will get, and not 0.
uint64_t runtime_unique_number(void);

// A small file that processes take turns to read and rewrite.
typedef struct SharedFile {
    int descriptor;
    size_t size;
    bool held_suspension; // this process had suspension blocked already
} SharedFile;

// Creates the file if needed, and waits up to `seconds` for its lock, which the kernel frees when
// the holder dies. Ctrl-Z takes effect only after shared_file_close, so it can't stall the others.
bool shared_file_open(SharedFile *file, const char *path, double seconds);
// Appends the content. A file larger than `limit` reads as empty.
void shared_file_read(const SharedFile *file, size_t limit, Buffer *content);
bool shared_file_write(SharedFile *file, Bytes content);
void shared_file_close(SharedFile *file);
