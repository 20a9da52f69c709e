// payloads.h, by which a C or C++ program embeds a folder of payloads.
#pragma once

#include "base/error.h"

// Call it once the folder holds all its other files.
bool payload_header_write(Arena *arena, const char *folder, Error *error);
