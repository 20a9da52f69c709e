// What a set of files comes to: its device code, the GPUs that it runs on, and what it needs.
#pragma once

#include "inspect/coverage.h"

typedef struct ArchitectureSize {
    const DeviceImage *example;
    size_t images;
    uint64_t stored_size, size;
} ArchitectureSize;

typedef VEC(ArchitectureSize) ArchitectureSizes;

typedef struct GpuSupport {
    WantedGpu gpu;
    Coverage coverage;
    bool built_for; // some image names this very architecture
} GpuSupport;

// The newest need of one family of symbol versions.
typedef struct SystemNeed {
    const char *number; // "2.34"; NULL if nothing needs the family
    const VersionNeed *need;
    const InspectedFile *file;
} SystemNeed;

typedef struct Summary {
    FileSet files;
    ArchitectureSizes architectures;
    size_t containers, judged_containers;
    VEC(GpuSupport) gpus; // every known GPU of the vendors that there is code for
    CudaVersion driver;   // the oldest with which anything runs; zero if none is needed
    SystemNeed glibc, glibcxx, cxxabi;
    StrList platforms;
    StrList libraries; // needed, and not among the files
    StrList warnings;
} Summary;

// GPUs are judged with `driver`, or the newest if it is zero.
Summary summary_of(Arena *arena, FileSet files, CudaVersion driver);
// Sorted by architecture.
ArchitectureSizes architecture_sizes(Arena *arena, FileSet files);
uint64_t file_device_size(const InspectedFile *file);
SystemNeed system_need(FileSet files, const char *family);
// "dlopen@GLIBC_2.34 in libk.so"
const char *system_need_cause(Arena *arena, SystemNeed need);
// What will keep the file from loading on some systems, or soon from linking.
void file_add_warnings(Arena *arena, const InspectedFile *file, StrList *warnings);
