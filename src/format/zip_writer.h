// Writing zip files of any size, with members compressed on several threads.
#pragma once

#include "format/packer.h"
#include "format/zip.h"
#include "os/writer.h"

typedef struct ZipWriter {
    Arena *arena;
    Packer *packer;
    Writer *file;
    int level;
    uint64_t time; // of every member, in seconds since 1970; the format holds 1980 to 2107

    Buffer directory;
    uint64_t count;
} ZipWriter;

// Starts a member of exactly `size` bytes. Give them to packer_add, then call packer_end.
PackStream *zip_writer_begin(ZipWriter *zip, const char *name, bool executable, uint64_t size);
void zip_writer_add(ZipWriter *zip, const char *name, bool executable, Bytes content);
// Copies a member of another zip file without unpacking it.
void zip_writer_copy(ZipWriter *zip, const char *name, const ZipMember *source);
// Writes the directory and frees it. Every member must have been ended.
void zip_writer_finish(ZipWriter *zip);
