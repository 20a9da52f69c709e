#include "inspect/device_needs.h"

// Intermediate code that still waits for its link runs nowhere.
static void add_images(Arena *arena, const DeviceContainer *container, bool only_ptx,
                       StrList *images)
{
    for (size_t i = 0; i < container->images.count; i++) {
        const DeviceImage *image = &container->images.items[i];
        if (image->kind == IMAGE_PTX || (image->kind == IMAGE_CUBIN && !only_ptx))
            strlist_push_unique(arena, images,
                                str_format(arena, "%s_%s@%u.%u",
                                           image->kind == IMAGE_PTX ? "compute" : "sm",
                                           cuda_arch_text(arena, image->cuda.arch),
                                           image->cuda.driver.major, image->cuda.driver.minor));
        else if (image->kind == IMAGE_AMD_CODE)
            strlist_push_unique(arena, images, amd_target_text(arena, image->amd));
    }
}

static void add_need(Arena *arena, StrList images, StrList *needs)
{
    if (images.count)
        strlist_push_unique(arena, needs, strlist_join(arena, images, " "));
}

// The driver takes a linked image, or else links the PTX of every input.
static void add_container(Arena *arena, const DeviceContainer *container, StrList *needs)
{
    StrList own = {0};
    add_images(arena, container, false, &own);
    bool relinkable = false;
    for (size_t i = 0; i < container->inputs.count; i++) {
        if (!container->inputs.items[i]->has_kernels)
            continue;
        StrList images = {0};
        strlist_extend(arena, &images, own);
        add_images(arena, container->inputs.items[i], true, &images);
        add_need(arena, images, needs);
        relinkable = true;
    }
    if (!relinkable)
        add_need(arena, own, needs);
}

StrList device_needs_of(Arena *arena, FileSet files, GpuVendor vendor)
{
    StrList needs = {0}, loose = {0};
    for (size_t i = 0; i < files.count; i++) {
        const InspectedFile *file = files.items[i];
        StrList whole = {0};
        StrList *pooled = file_is_judged_whole(file)  ? &whole
                          : file_is_loose_image(file) ? &loose
                                                      : NULL;
        for (size_t j = 0; j < file->containers.count; j++) {
            const DeviceContainer *container = &file->containers.items[j];
            if (container->vendor != vendor || !container_is_judged(container))
                continue;
            if (pooled)
                add_images(arena, container, false, pooled);
            else
                add_container(arena, container, &needs);
        }
        add_need(arena, whole, &needs);
    }
    add_need(arena, loose, &needs);
    return needs;
}
