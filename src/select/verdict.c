#include "select/verdict.h"

#include "select/system.h"

#include <string.h>

// Each obstacle function returns why the variant can't run, or NULL.

static const char *format_obstacle(const Judge *judge, const FlatVariant *variant)
{
    if (!text_is(judge->platform, judge->machine->platform))
        return pool_format(judge->pool, "it is for %s, and this is %s", judge->platform,
                           judge->machine->platform);
    if (!text_among(variant->backend, "cpu cuda rocm"))
        return pool_format(judge->pool, "its back end \"%s\" is unknown here", variant->backend);
    for (size_t i = 0; i < variant->line_count; i++) {
        const char *need = text_after(variant->lines[i].key, "need-");
        if (need && !text_among(need, "cpu jetpack driver code file blas data"))
            return pool_format(judge->pool, "only a newer Archway can check its need \"%s\"", need);
    }
    return NULL;
}

// Whether one of the paths, from `first` on, is there.
static bool is_present(const Judge *judge, Texts paths, size_t first)
{
    bool present = !judge->folder;
    for (size_t i = first; !present && i < paths.count; i++)
        present =
            system_file_exists(pool_format(judge->pool, "%s/%s", judge->folder, paths.items[i]));
    return present;
}

static const char *file_obstacle(const Judge *judge, const FlatVariant *variant)
{
    const FlatLine *wanted = judge->file ? flat_find_file(variant, judge->file) : NULL;
    if (judge->file && !wanted)
        return pool_format(judge->pool, "it has no file \"%s\"", judge->file);
    if (wanted && !is_present(judge, wanted->values, 0))
        return pool_format(judge->pool, "%s is missing", wanted->values.items[0]);

    // Users do delete variants to save room. One file that is there will do.
    const FlatLine *first = flat_next(variant, "file", NULL), *line = first;
    while (!wanted && line && !is_present(judge, line->values, 0))
        line = flat_next(variant, "file", line);
    if (first && !line)
        return pool_format(judge->pool, "%s is missing", first->values.items[0]);

    for (line = NULL; (line = flat_next(variant, "need-file", line));) {
        if (is_present(judge, line->values, 0))
            continue;
        const FlatLine *overlay = flat_next(variant, "overlay", NULL);
        const char *missing = pool_format(judge->pool, "%s is missing", line->values.items[0]);
        return overlay ? pool_format(judge->pool, "%s; install the \"%s\" overlay", missing,
                                     overlay->values.items[0])
                       : missing;
    }
    return NULL;
}

static const char *cpu_obstacle(const Judge *judge, Verdict *verdict)
{
    const char *lacking = "";
    for (const FlatLine *line = NULL; (line = flat_next(verdict->variant, "need-cpu", line));) {
        for (size_t i = 0; i < line->values.count; i++) {
            FeatureSet needed = 0;
            if (!processor_add(judge->platform, line->values.items[i], &needed) ||
                (needed & ~judge->machine->cpu))
                lacking = pool_append(judge->pool, lacking, ", ", line->values.items[i]);
            verdict->cpu |= needed;
        }
        if (*lacking)
            return pool_format(judge->pool, "this CPU lacks %s", lacking);
    }
    return NULL;
}

static const char *jetpack_obstacle(const Judge *judge, Verdict *verdict)
{
    const FlatLine *line = flat_next(verdict->variant, "need-jetpack", NULL);
    unsigned needed = 0, own = judge->machine->jetpack;
    verdict->for_jetpack = line;
    if (!line || (text_is_number(line->values.items[0], &needed) && needed == own))
        return NULL;
    return pool_format(judge->pool, "it is for JetPack %s, and this is %s", line->values.items[0],
                       own ? pool_format(judge->pool, "JetPack %u", own) : "no known JetPack");
}

static CudaVersion later_of(CudaVersion a, CudaVersion b)
{
    return cuda_version_compare(a, b) > 0 ? a : b;
}

// "sm_80 compute_80"
static const char *images_text(Pool *pool, Texts images)
{
    const char *text = "";
    for (size_t i = 0; i < images.count; i++)
        text = pool_append(pool, text, " ",
                           pool_copy(pool, images.items[i], strcspn(images.items[i], "@")));
    return text;
}

// The best fit among one container's images, and the oldest driver with which one of them runs.
static GpuFit best_image(const Machine *machine, Texts images, const Gpu *gpu, CudaVersion *driver)
{
    GpuFit best = GPU_FIT_NONE;
    bool runs = false;
    for (size_t i = 0; i < images.count; i++) {
        CudaReach image;
        if (!notation_read_cuda(images.items[i], &image) ||
            (image.code == CUDA_CUBIN ? machine->no_cubins : machine->no_ptx))
            continue;
        GpuFit fit = cuda_image_fit(image, gpu->cuda, machine->driver);
        best = fit > best ? fit : best;
        if (fit == GPU_FIT_NONE || fit == GPU_FIT_UNPROMISED)
            continue;
        if (!runs || cuda_version_compare(image.driver, *driver) < 0)
            *driver = image.driver;
        runs = true;
    }
    return best == GPU_FIT_UNPROMISED && runs ? GPU_FIT_OLD_DRIVER : best;
}

static const char *cuda_obstacle(const Judge *judge, Verdict *verdict, const Gpu *gpu, bool *jit)
{
    const FlatVariant *variant = verdict->variant;
    Pool *pool = judge->pool;
    const Machine *machine = judge->machine;
    CudaVersion needed = {0, 0};
    const FlatLine *line = flat_next(variant, "need-driver", NULL);
    if (line)
        notation_read_version(line->values.items[0], &needed);
    needed = later_of(needed, cuda_driver_for_gpu(gpu->cuda));
    // A variant with no device code makes its own when it runs.
    *jit = !flat_next(variant, "need-code", NULL);
    for (line = NULL; (line = flat_next(variant, "need-code", line));) {
        CudaVersion driver = {0, 0};
        GpuFit fit = best_image(machine, line->values, gpu, &driver);
        if (fit == GPU_FIT_NONE || fit == GPU_FIT_UNPROMISED)
            return pool_format(pool, "%s in %s%s",
                               fit == GPU_FIT_NONE ? "no code" : "no code that is sure to run",
                               images_text(pool, line->values),
                               machine->no_cubins ? ", with CUDA_FORCE_PTX_JIT"
                               : machine->no_ptx  ? ", with CUDA_DISABLE_PTX_JIT"
                                                  : "");
        needed = later_of(needed, driver);
        *jit |= fit == GPU_FIT_JIT;
    }
    if (!machine->driver.major || cuda_version_compare(machine->driver, needed) >= 0)
        return NULL;
    verdict->driver_would_do = true;
    return pool_format(pool, "needs driver %s or later, not %s", notation_driver(pool, needed),
                       notation_driver(pool, machine->driver));
}

static bool targets_cover(Pool *pool, Texts names, AmdTarget gpu)
{
    AmdTarget *codes = POOL_ARRAY(pool, AmdTarget, names.count);
    size_t count = 0;
    for (size_t i = 0; i < names.count; i++)
        count += notation_read_amd(pool, names.items[i], &codes[count]);
    return amd_codes_cover(codes, count, gpu);
}

static bool has_blas_data_in(Pool *pool, const char *folder, const char *processor)
{
    const char *own = pool_format(pool, "%s/%s", folder, processor);
    folder = system_file_exists(own) ? own : folder;
    return system_file_exists(
               pool_format(pool, "%s/TensileLibrary_lazy_%s.dat", folder, processor)) ||
           system_file_exists(pool_format(pool, "%s/TensileLibrary_%s.dat", folder, processor)) ||
           system_file_exists(pool_format(pool, "%s/TensileLibrary.dat", folder));
}

// Without its data, rocBLAS aborts the process.
static const char *blas_obstacle(const Judge *judge, const FlatVariant *variant, const Gpu *gpu)
{
    Pool *pool = judge->pool;
    const FlatLine *line = flat_next(variant, "need-blas", NULL);
    const char *folder = judge->machine->blas_folder;
    if (!line)
        return NULL;
    if (folder)
        return has_blas_data_in(pool, folder, gpu->amd.processor)
                   ? NULL
                   : "no rocBLAS data in ROCBLAS_TENSILE_LIBPATH";
    if (!targets_cover(pool, line->values, gpu->amd))
        return pool_format(pool, "no rocBLAS data, only for %s", images_text(pool, line->values));
    for (line = NULL; (line = flat_next(variant, "need-data", line));)
        if (line->values.count > 1 && text_is(line->values.items[0], gpu->amd.processor) &&
            !is_present(judge, line->values, 1))
            return pool_format(pool, "no rocBLAS data, as %s is missing", line->values.items[1]);
    return NULL;
}

static const char *amd_obstacle(const Judge *judge, const FlatVariant *variant, const Gpu *gpu)
{
    for (const FlatLine *line = NULL; (line = flat_next(variant, "need-code", line));)
        if (!targets_cover(judge->pool, line->values, gpu->amd))
            return pool_format(judge->pool, "no code in %s",
                               images_text(judge->pool, line->values));
    return blas_obstacle(judge, variant, gpu);
}

static void judge_gpus(const Judge *judge, Verdict *verdict)
{
    Pool *pool = judge->pool;
    const Gpus *gpus = verdict->gpus;
    bool cuda = gpus == &judge->machine->nvidia, jit = false;
    const char *handles = "", *obstacle = NULL, *reasons = "";
    for (size_t i = 0; i < gpus->count; i++) {
        const Gpu *gpu = &gpus->items[i];
        const char *number = pool_format(pool, "%u", (unsigned)i);
        // A row of like GPUs is judged, and spoken of, once.
        size_t last = i;
        while (last + 1 < gpus->count && text_is(gpus->items[last + 1].label, gpu->label))
            last++;
        if (!i || !text_is(gpu[-1].label, gpu->label)) {
            obstacle = cuda ? cuda_obstacle(judge, verdict, gpu, &jit)
                            : amd_obstacle(judge, verdict->variant, gpu);
            const char *which = last > i ? pool_format(pool, "GPUs %s-%u", number, (unsigned)last)
                                         : pool_format(pool, "GPU %s", number);
            const char *fit = jit ? "runs once its PTX is compiled" : "runs natively";
            const char *said =
                pool_format(pool, "%s (%s): %s", which, gpu->label, obstacle ? obstacle : fit);
            reasons = pool_append(pool, reasons, "; ", said);
            if (obstacle && !gpu->integrated && !verdict->left_out)
                verdict->left_out = said;
        }
        if (obstacle)
            continue;
        verdict->covered++;
        verdict->discrete += !gpu->integrated;
        verdict->jit += jit;
        verdict->devices = pool_append(pool, verdict->devices, ",", number);
        handles = pool_append(pool, handles, ",", gpu->handle);
    }
    verdict->usable = verdict->covered;
    verdict->reason = gpus->count ? reasons : gpus->absence;
    if (verdict->covered && verdict->covered < gpus->count)
        verdict->visibility =
            pool_format(pool, "%s_VISIBLE_DEVICES=%s", cuda ? "CUDA" : "HIP", handles);
}

Verdict verdict_of(const Judge *judge, const FlatVariant *variant)
{
    const Machine *machine = judge->machine;
    Verdict verdict = {.variant = variant, .devices = "", .visibility = ""};
    verdict.gpus = text_is(variant->backend, "cuda")   ? &machine->nvidia
                   : text_is(variant->backend, "rocm") ? &machine->amd
                                                       : NULL;
    notation_read_version(variant->toolkit, &verdict.toolkit);
    const char *obstacle = format_obstacle(judge, variant);
    obstacle = obstacle ? obstacle : jetpack_obstacle(judge, &verdict);
    obstacle = obstacle ? obstacle : cpu_obstacle(judge, &verdict);
    obstacle = obstacle ? obstacle : file_obstacle(judge, variant);
    verdict.gpus_unexamined = obstacle;
    verdict.usable = !obstacle;
    verdict.reason = obstacle ? obstacle : "runs on this CPU";
    if (!obstacle && verdict.gpus)
        judge_gpus(judge, &verdict);
    return verdict;
}

int verdict_compare(const void *left, const void *right)
{
    const Verdict *a = left, *b = right;
    // The first that isn't zero decides. It is positive where `a` is the better.
    const int leads[] = {
        (int)a->discrete - (int)b->discrete,
        (int)a->covered - (int)b->covered,
        a->for_jetpack - b->for_jetpack,
        (int)b->jit - (int)a->jit,
        text_is(a->variant->backend, "cuda") - text_is(b->variant->backend, "cuda"),
        cuda_version_compare(a->toolkit, b->toolkit),
        __builtin_popcountll(a->cpu) - __builtin_popcountll(b->cpu),
    };
    if (a->usable != b->usable)
        return a->usable ? -1 : 1;
    for (size_t i = 0; a->usable && i < sizeof leads / sizeof leads[0]; i++)
        if (leads[i])
            return -leads[i];
    return (a->variant > b->variant) - (a->variant < b->variant);
}
