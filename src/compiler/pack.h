// The `pack` hooks of compilers' steps. Each sends the tool with the files that it reads, and only
// where a worker must make the bytes that this machine would. docs/remote-execution.md says why.
#pragma once

#include "compiler/host_probe.h"
#include "engine/cargo.h"

// pack_tools.c
// Adds a program as tools/NAME, with its libraries and their loader.
bool pack_tool(Step *step, Cargo *cargo, const char *name, const char *path);
// The words that start such a program when its own follow them.
StrList pack_loader_words(Arena *arena);
// Adds the program, and begins the action's command with it.
bool pack_program(Step *step, Cargo *cargo, const char *name, const char *path);

// pack_nvcc.c
// cicc, cudafe++ or ptxas, whose files are all in the scratch folder.
bool pack_cuda_tool(Step *step, Cargo *cargo);

// pack_clang.c
// `words` run `clang -cc1`. `inputs` are the words that name files other than sources.
bool pack_clang(Step *step, Cargo *cargo, StrList words, StrList inputs);

// pack_host.c
// A compile through the gcc or clang driver. `generated`: its source was preprocessed before.
bool pack_host_compile(Step *step, Cargo *cargo, const HostProbe *probe, const GccCommand *command,
                       bool generated);

// pack_gcc.c
// `programs` are what the driver would run.
bool pack_gcc(Step *step, Cargo *cargo, const GccCommand *command, StrList programs,
              bool generated);
// Whether the flags let the preprocessor run apart from the compiler.
bool pack_gcc_may_split(const GccCommand *command, bool generated);
