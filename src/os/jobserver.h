// A client of GNU make's jobserver, in its fifo and its pipe form. Nothing here blocks.
#pragma once

#include "base/buffer.h"

typedef struct Jobserver {
    int descriptor; // our own, or -1
    Buffer tokens;  // the bytes we hold; make wants the same ones back
} Jobserver;

// False when `makeflags` names no server, or one that this process can't reach.
bool jobserver_connect(Jobserver *server, const char *makeflags);
// Returns every token.
void jobserver_close(Jobserver *server);

// Tokens that nobody holds at this moment. `descriptor` can be read when there are some.
size_t jobserver_spare(const Jobserver *server);
// Takes or returns tokens until this process holds `count`. False if there were too few.
bool jobserver_hold(Jobserver *server, size_t count);
