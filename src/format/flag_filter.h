// Taking flags out of a compiler's arguments: the manifest's `remove_flags:`.
// A pattern is a flag, or a shell pattern such as -Werror*. All else keeps its spelling.
#pragma once

#include "base/error.h"

// Looks inside -Xcompiler, -Wl, and similar lists too. Reads no file.
StrList flag_filter_words(Arena *arena, StrList words, StrList patterns);

typedef struct FlagFilter {
    StrList patterns;
    const char *cache; // the cache's folder
} FlagFilter;

// Also follows @FILE and nvcc's --options-file. A file that holds an unwanted flag stays as it is,
// and the arguments name a copy without the flag, which is kept in the cache's folder.
bool flag_filter_arguments(Arena *arena, const FlagFilter *filter, StrList *arguments,
                           Error *error);
// The same for all that follows the first word.
bool flag_filter_command(Arena *arena, const FlagFilter *filter, StrList *command, Error *error);
// The same for a variable such as NVCC_APPEND_FLAGS.
bool flag_filter_text(Arena *arena, const FlagFilter *filter, const char **text, Error *error);
