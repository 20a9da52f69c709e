// The names on which `archway run` and its preload library agree.
#pragma once

#define PRELOAD_NAME "libarchway-preload.so"
// The path of the program that compilers are redirected to.
#define LAUNCHER_VARIABLE "ARCHWAY_LAUNCHER"
// Patterns of flags that the launcher drops, quoted as in a response file.
#define REMOVE_FLAGS_VARIABLE "ARCHWAY_REMOVE_FLAGS"
// Set for the commands of a manifest's command, cmake or wheel target.
#define NESTED_VARIANT_VARIABLE "ARCHWAY_NESTED_VARIANT"
#define NESTED_ARCHS_VARIABLE "ARCHWAY_NESTED_ARCHS"         // what device code is checked against
#define NESTED_OWN_ARCHS_VARIABLE "ARCHWAY_NESTED_OWN_ARCHS" // a shorter list is no error
#define NESTED_CPU_VARIABLE "ARCHWAY_NESTED_CPU"             // flags that every compile gets
// A file that launchers add entries to, each with a final NUL: the absolute path of a file that a
// compile read, or a remark for the user.
#define NESTED_LOG_VARIABLE "ARCHWAY_NESTED_LOG"
// Without it, a program built with ASan refuses to start behind a preloaded library.
#define ASAN_ANY_ORDER "verify_asan_link_order=0"
