// Getting text through nvcc unchanged. It splits values at commas, takes out backslashes, and
// then hands each of its commands to a shell.
#pragma once

#include "base/str.h"

// Whether nvcc and its shell leave the text alone in any position.
bool nvcc_text_is_plain(const char *text);
// NAME or NAME=VALUE, to follow -D.
const char *nvcc_quote_define(Arena *arena, const char *define);
// One argument for the host compiler, to follow -Xcompiler.
const char *nvcc_quote_host_flag(Arena *arena, const char *flag);
// A character of the path that nvcc can't take in the name of a source or an object, or 0.
char nvcc_unusable_character(const char *path);

// What -ccbin names among nvcc's flags, or NULL. The other flags are added to `rest`.
const char *nvcc_take_host_compiler(Arena *arena, StrList flags, StrList *rest);
