// Words as shells and response files spell them.
#pragma once

#include "base/buffer.h"

// A command as it could be pasted into a shell. For display: Archway never runs one.
const char *quote_command(Arena *arena, StrList arguments);
// Splits the text of a gcc or clang response file.
StrList split_response_file(Arena *arena, const char *text);
