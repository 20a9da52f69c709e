// Results on their way to the cache server: first the outputs, then the entry that names them.
#pragma once

#include "network/server.h"
#include "store/store.h"

void uploads_open(Store *store);
// MESSAGE_UPLOAD.
void uploads_add(Request *request);
// Writes an entry that needs no blobs. Takes the buffer's content.
void uploads_put(Digest name, Buffer *content);
// Whether any result has been taken on.
bool uploads_began(void);
bool uploads_are_done(void);
