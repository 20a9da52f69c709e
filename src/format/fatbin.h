// NVIDIA's containers of device code: a .fatbin file, or the content of a section such as
// .nv_fatbin. The format has no public specification; fatbin.c gives the layout as observed.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

enum {
    FATBIN_PTX = 1,
    FATBIN_CUBIN = 2,
    FATBIN_LTO = 8
};

enum {
    FATBIN_FLAG_DEBUG = 0x2,
    FATBIN_FLAG_ZLIB = 0x1000,
    FATBIN_FLAG_LZ4 = 0x2000,
    FATBIN_FLAG_ZSTD = 0x8000,
    FATBIN_FLAG_SUFFIX_A = 0x100000,
    FATBIN_FLAG_SUFFIX_F = 0x200000,
};

typedef struct FatbinImage {
    size_t container;      // counts from 0; there is about one for each translation unit
    uint16_t kind;         // FATBIN_PTX and so on, or one not known here
    uint16_t major, minor; // for PTX, the ISA version
    uint32_t sm;           // 90 also for sm_90a: the suffix is in `flags`
    uint64_t flags;
    Bytes options;          // for the compiler that finishes PTX or LTO IR
    Bytes stored;           // the payload as it lies in the file
    uint64_t unpacked_size; // if it is compressed
} FatbinImage;

typedef VEC(FatbinImage) FatbinImages;

bool fatbin_has_magic(Bytes bytes);
// Whether a host file keeps containers in the section of this name.
bool fatbin_is_section(const char *name);
// Lists the images of containers that lie end to end. They point into `bytes`.
bool fatbin_read(Arena *arena, Bytes bytes, FatbinImages *images, Error *error);
// The PTX text or the cubin, decompressed if need be. LTO IR can't be unpacked.
bool fatbin_unpack(Arena *arena, const FatbinImage *image, Bytes *content, Error *error);
// As nvcc spells it: "sm_90a", "compute_80", "lto_80".
const char *fatbin_image_name(Arena *arena, const FatbinImage *image);
