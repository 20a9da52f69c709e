// Where toolchains keep the libraries that their outputs load.
#pragma once

#include "base/str.h"

// Those of a gcc or clang, with libgomp or MinGW's DLLs. It runs the compiler; empty if that fails.
StrList runtime_folders_of_compiler(Arena *arena, StrList compiler, StrList environment);
// Those of every CUDA toolkit and ROCm that can be found. Starts no process.
StrList runtime_folders_of_toolkits(Arena *arena, StrList roots);
