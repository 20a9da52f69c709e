// What this process knows about files, so that each is looked at and hashed once.
#pragma once

#include "format/digest.h"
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
