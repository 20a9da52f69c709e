#include "inspect/size_advice.h"

#include "base/units.h"
#include "inspect/summary.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FILES = 5
};

// Bytes that one way to fit would save, or work on.
typedef struct Savings {
    uint64_t plain_cuda, plain_amd, debug, vendor, spare_size;
    StrList spare; // images whose GPUs another image serves
} Savings;

static int compare_files(const void *a, const void *b)
{
    const InspectedFile *left = *(const InspectedFile *const *)a;
    const InspectedFile *right = *(const InspectedFile *const *)b;
    return left->size != right->size ? (left->size < right->size ? 1 : -1)
                                     : strcmp(left->path, right->path);
}

FileSet files_by_size(Arena *arena, FileSet files)
{
    FileSet sorted = {0};
    for (size_t i = 0; i < files.count; i++)
        VEC_PUSH(arena, &sorted, files.items[i]);
    if (sorted.count)
        qsort(sorted.items, sorted.count, sizeof(const InspectedFile *), compare_files);
    return sorted;
}

// Machine code is spare beside older machine code that runs there, and PTX beside its own cubin
// and newer PTX.
static bool is_spare(const DeviceImage *image, const DeviceContainer *container)
{
    if (image->kind > IMAGE_PTX || image->cuda.arch.suffix)
        return false;
    unsigned number = image->cuda.arch.number;
    bool native = false, newer_ptx = false;
    for (size_t i = 0; i < container->images.count; i++) {
        const DeviceImage *other = &container->images.items[i];
        if (other->kind == IMAGE_CUBIN && !other->cuda.arch.suffix &&
            (image->kind == IMAGE_PTX || other->cuda.arch.number < number))
            native |= cuda_image_fit(other->cuda, number, (CudaVersion){0, 0}) == GPU_FIT_NATIVE;
        newer_ptx |= other->kind == IMAGE_PTX && !other->cuda.arch.suffix &&
                     other->cuda.arch.number > number;
    }
    return native && (image->kind == IMAGE_CUBIN || newer_ptx);
}

static void count_savings(Arena *arena, const InspectedFile *file, Savings *savings)
{
    if (file_is_vendor_library(file)) {
        savings->vendor += file->size;
        return;
    }
    for (size_t i = 0; i < file->containers.count; i++) {
        const DeviceContainer *container = &file->containers.items[i];
        for (size_t k = 0; k < container->images.count; k++) {
            const DeviceImage *image = &container->images.items[k];
            if (!image->compression && container->vendor == VENDOR_AMD)
                savings->plain_amd += image->stored_size;
            else if (!image->compression)
                savings->plain_cuda += image->stored_size;
            savings->debug += image->debug ? image->stored_size : 0;
            if (is_spare(image, container)) {
                savings->spare_size += image->stored_size;
                strlist_push_unique(arena, &savings->spare, image->name);
            }
        }
    }
}

static void add_file_line(Arena *arena, const InspectedFile *file, Buffer *text)
{
    buffer_format(text, "\n  %s: %s", file->name, size_text(arena, file->size));
    ArchitectureSizes sizes = architecture_sizes(arena, (FileSet){&file, 1, 1});
    for (size_t i = 0; i < sizes.count; i++)
        buffer_format(text, "%s %s %s", i ? "," : ", of which", sizes.items[i].example->name,
                      size_text(arena, sizes.items[i].stored_size));
}

static void add_ways(Arena *arena, const Savings *savings, Buffer *text)
{
    if (savings->plain_cuda)
        buffer_format(text,
                      "\n  to fit: compress %s of device code, with nvcc -Xfatbin -compress-all",
                      size_text(arena, savings->plain_cuda));
    if (savings->plain_amd)
        buffer_format(text, "\n  to fit: compress %s of device code, with --offload-compress",
                      size_text(arena, savings->plain_amd));
    if (savings->spare.count)
        buffer_format(text, "\n  to fit: drop %s (%s); other images run on those GPUs",
                      strlist_join(arena, savings->spare, ", "),
                      size_text(arena, savings->spare_size));
    if (savings->debug)
        buffer_format(text, "\n  to fit: build without -G; %s of device code is a debug build",
                      size_text(arena, savings->debug));
    if (savings->vendor)
        buffer_format(text, "\n  to fit: let another package supply the vendor's libraries (%s)",
                      size_text(arena, savings->vendor));
}

const char *size_advice(Arena *arena, FileSet files)
{
    Buffer text = {0};
    Savings savings = {0};
    uint64_t device_size = 0;
    files = files_by_size(arena, files);
    for (size_t i = 0; i < files.count; i++) {
        if (i < MOST_FILES && files.items[i]->size >= files.items[0]->size / 10)
            add_file_line(arena, files.items[i], &text);
        count_savings(arena, files.items[i], &savings);
        device_size += file_device_size(files.items[i]);
    }
    add_ways(arena, &savings, &text);
    if (device_size)
        buffer_add_text(&text, "\n  to fit: split the architectures among several variants");
    else if (files.count)
        buffer_add_text(&text, "\n  to fit: strip the binaries; none holds device code");
    return buffer_finish(&text, arena);
}

const char *size_advice_near_limit(Arena *arena, const InspectedFile *file)
{
    static const uint64_t NEAR_LIMIT = 1700ULL << 20;
    uint64_t size = file_device_size(file);
    if (size < NEAR_LIMIT || file->facts.format == BINARY_NONE || file_is_vendor_library(file))
        return NULL;
    return str_format(arena, "%s has %s of device code; at 2 GB its link fails with overflows%s",
                      file->path, size_text(arena, size),
                      size_advice(arena, (FileSet){&file, 1, 1}));
}
