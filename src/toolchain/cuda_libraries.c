// Turns a library's name into a file of one toolkit, so that the linker never takes another's.
#include "base/path.h"
#include "os/folder.h"
#include "toolchain/cuda.h"

// How the names of a toolkit's libraries start. cuDNN and NCCL are installed apart from it.
static const char *const TOOLKIT_LIBRARIES[] = {
    "cudart",   "cudadevrt", "culibos",   "cublas",   "cufft",         "curand",
    "cusolver", "cusparse",  "cufile",    "cupti",    "npp",           "nvblas",
    "nvjpeg",   "nvrtc",     "nvJitLink", "nvfatbin", "nvptxcompiler", NULL};
static const char *const SEPARATE_LIBRARIES[] = {"cusparseLt", "cublasmp", "cusolverMp",
                                                 "cufftMp",    "nvjpeg2k", NULL};
static const char *const DRIVER_LIBRARIES[] = {"cuda", "nvidia-ml", NULL};

static const char *find_file(Arena *arena, StrList folders, const char *name)
{
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(arena, folders.items[i], name);
        if (file_is_regular(path))
            return path;
    }
    return NULL;
}

// pip's packages have libcublas.so.13, but no libcublas.so.
static const char *find_versioned(Arena *arena, StrList folders, const char *name)
{
    const char *prefix = str_concat(arena, name, ".");
    for (size_t i = 0; i < folders.count; i++) {
        FolderEntries entries = {0};
        if (!folder_list(arena, folders.items[i], &entries, NULL))
            continue;
        for (size_t j = 0; j < entries.count; j++)
            if (str_starts(entries.items[j].name, prefix))
                return path_join(arena, folders.items[i], entries.items[j].name);
    }
    return NULL;
}

// A distribution's toolkit shares its folder with every other library of the system.
static StrList private_folders(Arena *arena, StrList folders)
{
    StrList own = {0};
    for (size_t i = 0; i < folders.count; i++)
        if (!file_exists(path_join(arena, folders.items[i], "libc.so")))
            strlist_push(arena, &own, folders.items[i]);
    return own;
}

CudaLibrary cuda_find_library(Arena *arena, const CudaToolkit *toolkit, const char *name)
{
    const char *shared = str_format(arena, "lib%s.so", name);
    if (str_among(name, DRIVER_LIBRARIES)) {
        // Any driver serves any toolkit, so without a stub the system's own library will do.
        const char *stub = find_file(arena, toolkit->stub_folders, shared);
        return (CudaLibrary){stub ? CUDA_LIBRARY_STUB : CUDA_LIBRARY_FOREIGN, stub};
    }

    bool known =
        str_starts_any(name, TOOLKIT_LIBRARIES) && !str_starts_any(name, SEPARATE_LIBRARIES);
    StrList folders =
        known ? toolkit->library_folders : private_folders(arena, toolkit->library_folders);
    const char *path = find_file(arena, folders, shared);
    if (!path)
        path = find_versioned(arena, folders, shared);
    if (path)
        return (CudaLibrary){CUDA_LIBRARY_SHARED, path};

    path = find_file(arena, folders, str_format(arena, "lib%s.a", name));
    if (path)
        return (CudaLibrary){CUDA_LIBRARY_STATIC, path};
    return (CudaLibrary){known ? CUDA_LIBRARY_MISSING : CUDA_LIBRARY_FOREIGN, NULL};
}
