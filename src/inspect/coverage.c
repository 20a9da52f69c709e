#include "inspect/coverage.h"

#include <stdlib.h>
#include <string.h>

// How well something runs, and from which driver on.
typedef struct Verdict {
    GpuFit fit;
    CudaVersion driver;
} Verdict;

const char *const STANDING_NAMES[STANDING_NATIVE + 1] = {
    [STANDING_NATIVE] = "native",
    [STANDING_JIT] = "jit",
    [STANDING_UNPROMISED] = "not_guaranteed",
    [STANDING_OLD_DRIVER] = "driver_too_old",
    [STANDING_PARTLY] = "partly",
    [STANDING_NO] = "no",
};

Standing standing_of(const Coverage *coverage)
{
    static const Standing standings[] = {
        [GPU_FIT_NONE] = STANDING_NO,
        [GPU_FIT_OLD_DRIVER] = STANDING_OLD_DRIVER,
        [GPU_FIT_UNPROMISED] = STANDING_UNPROMISED,
        [GPU_FIT_JIT] = STANDING_JIT,
        [GPU_FIT_NATIVE] = STANDING_NATIVE,
    };
    return coverage->fit == GPU_FIT_NONE && coverage->covered ? STANDING_PARTLY
                                                              : standings[coverage->fit];
}

FileSet file_set_of(Arena *arena, const Inspection *inspection)
{
    FileSet files = {0};
    for (size_t i = 0; i < inspection->files.count; i++)
        VEC_PUSH(arena, &files, &inspection->files.items[i]);
    return files;
}

bool container_is_judged(const DeviceContainer *container)
{
    if (container->role != CONTAINER_LINKED)
        return container->has_kernels && container->role != CONTAINER_LINK_INPUT;
    // A link for PTX alone leaves all the work to the driver, and holds no kernel itself.
    for (size_t i = 0; i < container->inputs.count; i++)
        if (container->inputs.items[i]->has_kernels)
            return true;
    return container->has_kernels;
}

bool file_set_has_vendor(FileSet files, GpuVendor vendor)
{
    for (size_t i = 0; i < files.count; i++)
        for (size_t k = 0; k < files.items[i]->containers.count; k++) {
            const DeviceContainer *container = &files.items[i]->containers.items[k];
            if (container->vendor == vendor && container_is_judged(container))
                return true;
        }
    return false;
}

bool file_is_vendor_library(const InspectedFile *file)
{
    static const char *const names[] = {
        "cublas",    "cublasLt",   "cudnn",    "cufft",   "curand", "cusolver", "cusolverMg",
        "cusparse",  "cusparseLt", "cutensor", "nccl",    "nvjpeg", "rocblas",  "hipblaslt",
        "rocsolver", "rocsparse",  "rocfft",   "rocrand", "rccl",   "MIOpen",
    };
    const char *name = file->facts.soname ? file->facts.soname : "";
    name += str_starts(name, "lib") ? 3 : 0;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        // libcublas.so.13, cublas64_13.dll, libcudnn_ops.so.9, and auditwheel's libnccl-1a2b.so.2
        const char *rest = str_after(name, names[i]);
        if (rest && (*rest == '.' || *rest == '-' || str_starts(rest, "64_") ||
                     (*rest == '_' && str_equal(names[i], "cudnn"))))
            return true;
    }
    return false;
}

bool file_is_judged_whole(const InspectedFile *file)
{
    return file->has_vendor_code || file_is_vendor_library(file);
}

static CudaVersion newer(CudaVersion a, CudaVersion b)
{
    return cuda_version_compare(a, b) > 0 ? a : b;
}

// For parts that must all run.
static Verdict both(Verdict a, Verdict b)
{
    return (Verdict){a.fit < b.fit ? a.fit : b.fit, newer(a.driver, b.driver)};
}

static bool could_run(GpuFit fit)
{
    return fit >= GPU_FIT_JIT || fit == GPU_FIT_OLD_DRIVER;
}

// For alternatives.
static Verdict either(Verdict a, Verdict b)
{
    bool take_b = could_run(a.fit) == could_run(b.fit)
                      ? a.fit == GPU_FIT_NONE ||
                            (b.fit != GPU_FIT_NONE && cuda_version_compare(b.driver, a.driver) < 0)
                      : could_run(b.fit);
    return (Verdict){a.fit > b.fit ? a.fit : b.fit, take_b ? b.driver : a.driver};
}

static bool meets_demand(const DeviceImage *image, WantedGpu gpu)
{
    if (gpu.demand == DEMAND_PTX)
        return image->kind == IMAGE_PTX && (gpu.arch.suffix || !image->cuda.arch.suffix);
    return image->kind == IMAGE_CUBIN ||
           (gpu.demand == DEMAND_RUNS && (image->kind == IMAGE_PTX || image->kind == IMAGE_LTO));
}

static Verdict judge_images(const DeviceContainer *container, WantedGpu gpu, CudaVersion driver,
                            bool only_ptx)
{
    Verdict best = {GPU_FIT_NONE, {0, 0}};
    for (size_t i = 0; i < container->images.count; i++) {
        const DeviceImage *image = &container->images.items[i];
        if (meets_demand(image, gpu) && (!only_ptx || image->kind == IMAGE_PTX))
            best = either(best, (Verdict){cuda_image_fit(image->cuda, gpu.arch.number, driver),
                                          image->cuda.driver});
    }
    return best;
}

static Verdict judge_cuda(const DeviceContainer *container, WantedGpu gpu, CudaVersion driver)
{
    Verdict own = judge_images(container, gpu, driver, false), relinked = {GPU_FIT_JIT, {0, 0}};
    size_t inputs = 0;
    for (size_t i = 0; i < container->inputs.count; i++) {
        if (container->inputs.items[i]->has_kernels) {
            relinked = both(relinked, judge_images(container->inputs.items[i], gpu, driver, true));
            inputs++;
        }
    }
    return inputs ? either(own, relinked) : own;
}

static GpuFit judge_amd(const DeviceContainer *container, WantedGpu gpu)
{
    Arena scratch = {0};
    AmdTargets targets = {0};
    GpuFit fit = GPU_FIT_NATIVE;
    for (size_t i = 0; i < container->images.count; i++) {
        const DeviceImage *image = &container->images.items[i];
        if (image->kind != IMAGE_OTHER)
            VEC_PUSH(&scratch, &targets, image->amd);
        if (image->kind == IMAGE_AMD_BITCODE)
            fit = GPU_FIT_JIT;
    }
    bool covered = amd_targets_cover(targets, gpu.amd);
    arena_free(&scratch);
    return covered ? fit : GPU_FIT_NONE;
}

static Verdict judge(const DeviceContainer *container, WantedGpu gpu, CudaVersion driver)
{
    if (container->vendor != gpu.vendor)
        return (Verdict){GPU_FIT_NONE, {0, 0}};
    return gpu.vendor == VENDOR_AMD ? (Verdict){judge_amd(container, gpu), {0, 0}}
                                    : judge_cuda(container, gpu, driver);
}

GpuFit container_fit(const DeviceContainer *container, WantedGpu gpu, CudaVersion driver)
{
    return judge(container, gpu, driver).fit;
}

static void count_verdict(Arena *arena, Coverage *coverage, Verdict verdict, Gap gap)
{
    Verdict all = both((Verdict){coverage->fit, coverage->driver}, verdict);
    coverage->fit = all.fit;
    coverage->driver = all.driver;
    gap.fit = verdict.fit;
    if (verdict.fit < GPU_FIT_JIT)
        VEC_PUSH(arena, &coverage->gaps, gap);
}

bool file_is_loose_image(const InspectedFile *file)
{
    return file->facts.format == BINARY_NONE && file->containers.count == 1 &&
           file->containers.items[0].images.count == 1;
}

// Counts the file's containers. Returns the best that more than a stray few of them reach, and
// with `each`, makes every one of them count.
static Verdict judge_file(Arena *arena, const InspectedFile *file, WantedGpu gpu,
                          CudaVersion driver, bool each, Coverage *coverage)
{
    Verdict best = {GPU_FIT_NONE, {0, 0}};
    size_t with_fit[GPU_FIT_NATIVE + 1] = {0}, count = 0;
    for (size_t i = 0; i < file->containers.count; i++) {
        const DeviceContainer *container = &file->containers.items[i];
        if (container->vendor != gpu.vendor || !container_is_judged(container))
            continue;
        Verdict verdict = judge(container, gpu, driver);
        count++;
        with_fit[verdict.fit]++;
        best = either(best, verdict);
        if (each)
            count_verdict(arena, coverage, verdict, (Gap){file, container, 0});
    }
    for (size_t reached = with_fit[best.fit]; best.fit > GPU_FIT_NONE && reached < count / 100;)
        reached += with_fit[--best.fit];
    coverage->containers += count;
    if (best.fit >= GPU_FIT_JIT)
        coverage->covered += with_fit[GPU_FIT_JIT] + with_fit[GPU_FIT_NATIVE];
    return best;
}

Coverage coverage_of(Arena *arena, FileSet files, WantedGpu gpu, CudaVersion driver)
{
    Coverage coverage = {.fit = GPU_FIT_NATIVE};
    Verdict loose = {GPU_FIT_NONE, {0, 0}};
    const InspectedFile *first_loose = NULL;
    for (size_t i = 0; i < files.count; i++) {
        const InspectedFile *file = files.items[i];
        bool whole = file_is_judged_whole(file), lone = file_is_loose_image(file);
        size_t before = coverage.containers;
        Verdict best = judge_file(arena, file, gpu, driver, !whole && !lone, &coverage);
        if (coverage.containers > before && whole)
            count_verdict(arena, &coverage, best, (Gap){file, NULL, 0});
        if (coverage.containers > before && lone) {
            loose = either(loose, best);
            first_loose = first_loose ? first_loose : file;
        }
    }
    if (first_loose)
        count_verdict(arena, &coverage, loose,
                      (Gap){first_loose, first_loose->containers.items, 0});
    if (!coverage.containers)
        coverage.fit = GPU_FIT_NONE;
    if (gpu.vendor == VENDOR_NVIDIA && coverage.fit != GPU_FIT_NONE) {
        coverage.driver = newer(coverage.driver, cuda_driver_for_gpu(gpu.arch.number));
        if (driver.major && cuda_version_compare(driver, coverage.driver) < 0)
            coverage.fit = GPU_FIT_OLD_DRIVER;
    }
    return coverage;
}

int image_compare(const DeviceImage *a, const DeviceImage *b)
{
    int group_a = a->kind <= IMAGE_LTO ? 0 : a->kind == IMAGE_OTHER ? 2 : 1;
    int group_b = b->kind <= IMAGE_LTO ? 0 : b->kind == IMAGE_OTHER ? 2 : 1;
    if (group_a != group_b)
        return group_a - group_b;
    int order = group_a == 0   ? cuda_arch_compare(a->cuda.arch, b->cuda.arch)
                : group_a == 1 ? amd_target_compare(a->amd, b->amd)
                               : strcmp(a->name, b->name);
    return order ? order : (int)a->kind - (int)b->kind;
}

static int compare_images(const void *a, const void *b)
{
    return image_compare(a, b);
}

const char *container_images_text(Arena *arena, const DeviceContainer *container)
{
    size_t count = container->images.count;
    DeviceImage *sorted = arena_copy(arena, container->images.items, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, compare_images);
    StrList names = {0};
    for (size_t i = 0; i < count; i++)
        strlist_push_unique(arena, &names, sorted[i].name);
    return strlist_join(arena, names, " ");
}

const char *gap_text(Arena *arena, Gap gap)
{
    enum {
        LONGEST_SYMBOL = 60
    };
    if (!gap.container)
        return str_format(arena, "%s has no code for it", gap.file->path);
    Buffer text = {0};
    buffer_add_text(&text, gap.file->path);
    if (gap.file->containers.count > 1)
        buffer_format(&text, ", container %zu",
                      (size_t)(gap.container - gap.file->containers.items) + 1);
    const char *kernel = gap.container->kernel;
    if (kernel)
        buffer_format(&text, " (kernel %.*s%s)", LONGEST_SYMBOL, kernel,
                      strlen(kernel) > LONGEST_SYMBOL ? "..." : "");
    buffer_format(&text, " has only %s", container_images_text(arena, gap.container));
    return buffer_finish(&text, arena);
}
