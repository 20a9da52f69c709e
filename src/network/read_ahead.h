// A build tool starts its launchers a few at a time, so each hit would wait for the server by
// itself. A build that uploads therefore leaves a list of its keys, in order, and its entries name
// that list. A later build that hits on them fetches what comes next before it is asked for.
#pragma once

#include "format/digest.h"

// Starts to fetch a key's entry and outputs. False if there was no need.
typedef bool ReadAheadFetcher(Digest key);

void read_ahead_open(ReadAheadFetcher *fetch);
void read_ahead_close(void);

// A launcher has asked for this key.
void read_ahead_note_key(Digest key);
// And got an entry that has the name of a list.
void read_ahead_note_hit(Digest key, Digest name);

// The name of this build's list on the server, and what to put there: nothing for a small build.
Digest read_ahead_own_name(void);
void read_ahead_own_list(Buffer *out);
