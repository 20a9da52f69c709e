// The names on which `archway run` and its preload library agree.
#pragma once

#define PRELOAD_NAME "libarchway-preload.so"
// The path of the program that compilers are redirected to.
#define LAUNCHER_VARIABLE "ARCHWAY_LAUNCHER"
// Patterns of flags that the launcher drops, quoted as in a response file.
#define REMOVE_FLAGS_VARIABLE "ARCHWAY_REMOVE_FLAGS"
// Without it, a program built with ASan refuses to start behind a preloaded library.
#define ASAN_ANY_ORDER "verify_asan_link_order=0"
