// What this process knows about files, so that each is looked at and hashed once.
#pragma once

#include "format/wire.h"
#include "os/file.h"

typedef struct Files Files;

// Digests of large files, such as compilers, are kept in `memo_folder` unless that is NULL.
Files *files_new(const char *memo_folder);
void files_free(Files *files);

// As last seen. Call files_look_again whenever something may have written files.
FileInfo files_info(Files *files, const char *path);
void files_look_again(Files *files);

// The digest of the file as it is now, and the stamp it had. `stamp` may be NULL.
bool files_digest(Files *files, const char *path, Digest *digest, FileStamp *stamp);
// Notes a digest that the caller knows belongs to this stamp.
void files_learn(Files *files, const char *path, FileStamp stamp, Digest digest);
// Rises with each files_look_again, so that callers can keep conclusions of their own as long.
unsigned files_generation(const Files *files);

// A place for a caller's own note about the file with this digest, as long-lived as `files`.
void **files_note(Files *files, Digest digest);
Arena *files_arena(Files *files);

void stamp_write(Buffer *out, FileStamp stamp);
FileStamp stamp_read(WireReader *reader);
