#include "report/shipped.h"

#include "gpu/gpu_names.h"

static bool is_cubin_of(const DeviceImage *image, CudaArch arch)
{
    return image->kind == IMAGE_CUBIN && cuda_arch_compare(image->cuda.arch, arch) == 0;
}

// Whether some container has machine code for the GPU in that architecture's image alone.
static bool alone_serves(FileSet files, CudaArch arch, unsigned gpu)
{
    for (size_t i = 0; i < files.count; i++)
        for (size_t k = 0; k < files.items[i]->containers.count; k++) {
            const DeviceContainer *container = &files.items[i]->containers.items[k];
            bool by_it = false, by_another = false;
            for (size_t n = 0; container_is_judged(container) && n < container->images.count; n++) {
                const DeviceImage *image = &container->images.items[n];
                if (image->kind == IMAGE_CUBIN &&
                    cuda_image_fit(image->cuda, gpu, (CudaVersion){0, 0}) == GPU_FIT_NATIVE)
                    *(is_cubin_of(image, arch) ? &by_it : &by_another) = true;
            }
            if (by_it && !by_another)
                return true;
        }
    return false;
}

static void judge(Arena *arena, FileSet files, const DeviceImage *image, ShippedArchitecture *row)
{
    if (image->kind == IMAGE_AMD_CODE)
        wanted_add(arena, &row->adds, (WantedGpu){.vendor = VENDOR_AMD, .amd = image->amd});
    if (image->kind != IMAGE_CUBIN)
        return;
    size_t count;
    const CudaGpu *gpus = cuda_gpus(&count);
    for (size_t i = 0; i < count; i++)
        if (alone_serves(files, image->cuda.arch, gpus[i].number))
            wanted_add(arena, &row->adds, (WantedGpu){.arch = {gpus[i].number, 0}});
    // Code with a suffix is there for its instructions, and an unknown number for an unknown GPU.
    row->judged = !image->cuda.arch.suffix && cuda_gpu_find(image->cuda.arch.number);
}

static void add_variant(Arena *arena, VariantReport variant, Shipped *shipped)
{
    FileSet own = {0};
    for (size_t i = 0; i < variant.summary.files.count; i++)
        if (!file_is_vendor_library(variant.summary.files.items[i]))
            VEC_PUSH(arena, &own, variant.summary.files.items[i]);
    if (own.count < variant.summary.files.count)
        variant.summary = summary_of(arena, own, (CudaVersion){0, 0});
    ArchitectureSizes sizes = variant.summary.architectures;
    if (!variant.summary.judged_containers)
        return;
    VEC_PUSH(arena, &shipped->variants, variant);
    // The images of one architecture are next to each other.
    for (size_t i = 0; i < sizes.count; i++) {
        const DeviceImage *image = sizes.items[i].example;
        const char *name = image->kind > IMAGE_LTO
                               ? image->name
                               : str_concat(arena, "sm_", cuda_arch_text(arena, image->cuda.arch));
        size_t count = shipped->architectures.count;
        if (!i || !str_equal(shipped->architectures.items[count - 1].name, name))
            VEC_PUSH(arena, &shipped->architectures,
                     (ShippedArchitecture){.name = name, .variant = variant.name});
        ShippedArchitecture *row = &shipped->architectures.items[shipped->architectures.count - 1];
        *(image->kind == IMAGE_PTX ? &row->ptx_bytes : &row->code_bytes) +=
            sizes.items[i].stored_size;
        judge(arena, own, image, row);
        row->judged &= image->kind == IMAGE_CUBIN; // PTX adds GPUs that don't exist yet
    }
}

Shipped shipped_read(Arena *arena, StrList paths)
{
    Report report;
    report_make(arena, paths, &(Gates){0}, &report);
    Shipped shipped = {.problems = report.inspection.problems};
    for (size_t i = 0; i < report.variants.count; i++)
        add_variant(arena, report.variants.items[i], &shipped);
    add_variant(arena, (VariantReport){.summary = report.summary}, &shipped);
    return shipped;
}

const ShippedArchitecture *shipped_find(const Shipped *shipped, const char *name,
                                        const char *variant)
{
    for (size_t i = 0; i < shipped->architectures.count; i++) {
        const ShippedArchitecture *row = &shipped->architectures.items[i];
        if (str_equal(row->name, name) &&
            (!variant || !row->variant || str_equal(row->variant, variant)))
            return row;
    }
    return NULL;
}
