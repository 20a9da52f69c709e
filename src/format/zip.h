// Reading zip files such as wheels, of any size. Results point into the file's bytes.
#pragma once

#include "base/error.h"
#include "format/unpacker.h"
#include "os/mapping.h"

enum {
    ZIP_STORED = 0,
    ZIP_DEFLATED = 8
};

typedef struct ZipMember {
    const char *name; // a folder's ends with a slash
    uint16_t method;
    uint32_t mode; // Unix type and permission bits, or 0
    uint32_t crc;  // of the content
    uint64_t size; // of the content
    Bytes stored;  // as it lies in the file, so it can be copied to another without repacking
} ZipMember;

typedef VEC(ZipMember) ZipMembers;

// A whole member in memory.
typedef struct ZipContent {
    Bytes bytes;
    char *heap;      // for a small one
    Mapping scratch; // for a large one
} ZipContent;

bool zip_has_magic(Bytes file);
// In the directory's order. Refuses encryption, unknown methods, and any name that is absolute or
// has "..", so that every name is safe to write below a folder.
bool zip_read(Arena *arena, Bytes file, ZipMembers *members, Error *error);
// Reads the content from its start, in pieces. The checksum is left to the caller.
Unpacker zip_unpacker(const ZipMember *member);
// Unpacks the content and checks its checksum. Errors name the member. Safe on several threads.
bool zip_unpack(const ZipMember *member, ZipContent *content, Error *error);
void zip_content_free(ZipContent *content);
