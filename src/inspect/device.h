// Reads device code into a file's containers. Errors leave out the file's name.
#pragma once

#include "format/elf.h"
#include "format/offload_bundle.h"
#include "inspect/inspection.h"

// `linked` holds the starts of the containers that a device link made.
typedef VEC(const char *) LinkedStarts;

bool device_read_fatbins(Arena *arena, Bytes bytes, ContainerRole role, LinkedStarts linked,
                         InspectedFile *file, Error *error);
void device_read_cubin(Arena *arena, Bytes bytes, const Elf *elf, InspectedFile *file);
bool device_is_ptx(Bytes start);
bool device_read_ptx(Arena *arena, Bytes text, InspectedFile *file, Error *error);
// Gives the containers that don't say which toolkit made them that of their neighbours, and then
// each image its oldest driver.
void device_settle_drivers(InspectedFile *file);

bool device_read_bundles(Arena *arena, Bytes bytes, InspectedFile *file, Error *error);
void device_read_code_object(Arena *arena, Bytes bytes, const Elf *elf, InspectedFile *file);
// One section of an object compiled with -fgpu-rdc. All of an object's make one container.
void device_add_bitcode(Arena *arena, OffloadId id, uint64_t size, InspectedFile *file);

// An image larger than this is taken to hold kernels. One without any is a few kilobytes, and
// unpacking every container of a large library would cost more than all the rest.
enum {
    DEVICE_LARGEST_PROBED = 32 << 10
};
