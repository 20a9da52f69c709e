#include "build/checks.h"

#include "base/path.h"
#include "format/binary.h"
#include "inspect/binary_facts.h"
#include "inspect/summary.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FAULTS = 10
};

// A list that device code is held to.
typedef struct Promise {
    WantedGpus gpus;
    StrList words;
} Promise;

typedef struct Checker {
    Arena *arena;
    const VariantPlan *variant;
    VEC(Promise) promises; // the variant's first, then those of sources
    FileSet own_files;     // all but the vendor's libraries
    StrList faults, warnings;
    bool uses_gpu;
} Checker;

static Promise promise_of(Arena *arena, const ArchList *archs, AmdTargets targets)
{
    Promise promise = {.words = targets.count ? amd_list_words(arena, targets)
                                              : arch_list_words(arena, archs)};
    wanted_add_cuda(arena, archs, &promise.gpus);
    wanted_add_amd(arena, targets, &promise.gpus);
    return promise;
}

static bool is_gpu_variant(const VariantPlan *variant)
{
    return variant->toolkit || variant->rocm;
}

CheckedFiles checks_of_inputs(Step *step, const VariantPlan *variant)
{
    Arena *arena = step_arena(step);
    Map makers = {0};
    for (size_t i = 0; i < variant->variant->targets.count; i++) {
        TargetPlan *target = &variant->targets[i];
        for (size_t k = 0; k < target->products.count; k++)
            map_put(arena, &makers, target->products.items[k].file, target);
    }
    CheckedFiles files = {0};
    for (size_t i = 0; i < step->inputs.count; i++) {
        const char *path = step->inputs.items[i];
        VEC_PUSH(arena, &files, (CheckedFile){path, path_name(path), map_get(&makers, path)});
    }
    return files;
}

static bool has_own_archs(const Target *target)
{
    return target->recipe && target->recipe->own_archs;
}

void checks_add_key(Step *step, const VariantPlan *variant)
{
    Arena *arena = step_arena(step);
    key_add(&step->key, "checked by", ARCHWAY_VERSION);
    if (is_gpu_variant(variant))
        key_add_list(&step->key, "archs",
                     promise_of(arena, &variant->archs, variant->amd_archs).words);
    if (variant->toolkit)
        key_add(&step->key, "toolkit", variant->toolkit->release);
    for (size_t i = 0; i < variant->variant->targets.count; i++) {
        const Target *target = variant->targets[i].target;
        if (has_own_archs(target))
            key_add(&step->key, "own archs", target->name);
        if (target->glibc.text)
            key_add(&step->key, "glibc",
                    str_format(arena, "%s %s", target->name, target->glibc.text));
        for (size_t k = 0; k < target->source_archs.count; k++)
            key_add(&step->key, "source archs",
                    str_format(arena, "%s %s", target->source_archs.items[k].pattern.text,
                               target->source_archs.items[k].list.text));
    }
}

static void add_fault(Checker *checker, const char *fault, const char *hint)
{
    strlist_push(checker->arena, &checker->faults,
                 hint ? str_format(checker->arena, "%s\n  %s", fault, hint) : fault);
}

static const char *wanted_text(Arena *arena, WantedGpu gpu)
{
    return gpu.demand == DEMAND_PTX
               ? str_format(arena, "PTX for %s", wanted_architecture(arena, gpu))
               : wanted_label(arena, gpu);
}

// What the container lacks of the promise, or NULL.
static const char *container_lack(Arena *arena, const DeviceContainer *container,
                                  const Promise *promise)
{
    StrList lacking = {0};
    for (size_t i = 0; i < promise->gpus.count; i++)
        if (container_fit(container, promise->gpus.items[i], (CudaVersion){0, 0}) < GPU_FIT_JIT)
            strlist_push(arena, &lacking, wanted_text(arena, promise->gpus.items[i]));
    return lacking.count ? strlist_join(arena, lacking, ", ") : NULL;
}

// Each container must keep one of the promises. A fault is told against the first.
static void check_containers(Checker *checker, const InspectedFile *file, const Promise *promises,
                             size_t count)
{
    Arena *arena = checker->arena;
    for (size_t i = 0; i < file->containers.count; i++) {
        const DeviceContainer *container = &file->containers.items[i];
        if (!container_is_judged(container) || container->vendor != promises->gpus.items[0].vendor)
            continue;
        size_t kept = 0;
        while (kept < count && container_lack(arena, container, &promises[kept]))
            kept++;
        if (kept == count)
            add_fault(checker,
                      str_format(arena, "%s, so it lacks %s",
                                 gap_text(arena, (Gap){file, container, GPU_FIT_NONE}),
                                 container_lack(arena, container, promises)),
                      str_format(arena,
                                 "build it for the whole list (%s), or give its sources "
                                 "their own under \"source_archs:\"",
                                 strlist_join(arena, promises->words, " ")));
    }
}

// For code that is picked by GPU at run time: some of it must run on each.
static void check_whole(Checker *checker, FileSet files)
{
    const Promise *promise = &checker->promises.items[0];
    for (size_t i = 0; i < promise->gpus.count; i++) {
        WantedGpu gpu = promise->gpus.items[i];
        gpu.demand = DEMAND_RUNS;
        Coverage coverage = coverage_of(checker->arena, files, gpu, (CudaVersion){0, 0});
        if (coverage.containers && !coverage.covered && coverage.fit == GPU_FIT_NONE)
            add_fault(checker,
                      str_format(checker->arena, "%s has no code for %s",
                                 coverage.gaps.items[0].file->path,
                                 wanted_label(checker->arena, gpu)),
                      NULL);
    }
}

static const char *soname_of(Arena *arena, const char *path)
{
    BinaryFacts facts = {0};
    bool read = binary_facts_of(arena, path, &facts);
    return read ? facts.soname : NULL;
}

// Where the toolkit lacks the library, only those that carry its major version can be told.
static bool is_of_another_toolkit(Arena *arena, const CudaToolkit *toolkit, const char *needed)
{
    static const char *const numbered[] = {"cudart", "cublas",    "cublasLt",
                                           "nvrtc",  "nvJitLink", NULL};
    const char *version = strstr(needed, ".so.");
    if (!version || !str_starts(needed, "lib"))
        return false;
    const char *name = str_slice(arena, needed + 3, (size_t)(version - needed) - 3);
    if (str_among(name, numbered))
        return strtoul(version + 4, NULL, 10) != toolkit->support.version.major;
    // With no folders to look in, a name that any toolkit would have is reported as missing.
    if (cuda_find_library(arena, &(CudaToolkit){0}, name).kind != CUDA_LIBRARY_MISSING)
        return false;
    CudaLibrary own = cuda_find_library(arena, toolkit, name);
    const char *soname = own.kind == CUDA_LIBRARY_SHARED ? soname_of(arena, own.path) : NULL;
    return soname && !str_equal(soname, needed);
}

static void check_toolkit(Checker *checker, const InspectedFile *file)
{
    static const char hint[] = "look for that toolkit's folder in link flags, LIBRARY_PATH and "
                               "prebuilt libraries";
    Arena *arena = checker->arena;
    const CudaToolkit *toolkit = checker->variant->toolkit;
    CudaVersion version = toolkit->support.version;
    for (size_t i = 0; i < file->facts.needed.count; i++)
        if (is_of_another_toolkit(arena, toolkit, file->facts.needed.items[i]))
            add_fault(checker,
                      str_format(arena, "%s links %s, which is not of CUDA %u.%u", file->path,
                                 file->facts.needed.items[i], version.major, version.minor),
                      hint);
    for (size_t i = 0; i < file->containers.count && !file->has_vendor_code; i++) {
        const DeviceContainer *container = &file->containers.items[i];
        if (container_is_judged(container) && container->toolkit.major &&
            container->toolkit.major != version.major) {
            add_fault(checker,
                      str_format(arena, "%s holds code that CUDA %u.%u built, not CUDA %u.%u",
                                 file->path, container->toolkit.major, container->toolkit.minor,
                                 version.major, version.minor),
                      hint);
            return;
        }
    }
}

// A program needs no kernels of its own if a library has them, or it loads them itself.
static bool links_gpu_library(const InspectedFile *file)
{
    static const char *const prefixes[] = {
        "libcuda.so",   "libnvrtc",      "libcublas",    "libcudnn",   "libcufft",   "libcurand",
        "libcusolver",  "libcusparse",   "libcutensor",  "libnccl",    "libnpp",     "libnvjpeg",
        "libnvinfer",   "libtorch_cuda", "libtorch_hip", "libhiprtc",  "libhipblas", "libhipfft",
        "libhiprand",   "libhipsolver",  "libhipsparse", "librocblas", "librocfft",  "librocrand",
        "librocsolver", "librocsparse",  "librccl",      "libMIOpen",  NULL};
    for (size_t i = 0; i < file->facts.needed.count; i++)
        if (str_starts_any(file->facts.needed.items[i], prefixes))
            return true;
    return false;
}

static void check_glibc(Checker *checker, FileSet files, Word limit)
{
    Arena *arena = checker->arena;
    for (size_t i = 0; i < files.count && limit.text; i++) {
        SystemNeed need = system_need((FileSet){&files.items[i], 1, 1}, "GLIBC");
        if (!need.number || version_compare(need.number, limit.text) <= 0)
            continue;
        add_fault(checker,
                  str_format(arena, "%s needs glibc %s for %s, and " MANIFEST_NAME ":%u allows %s",
                             need.file->path, need.number,
                             need.need->symbol ? need.need->symbol : need.need->version,
                             limit.at.line, limit.text),
                  "build on a system of that age or with its \"sysroot:\", or raise \"glibc:\"");
    }
}

// Whatever is of no known kind is passed over. Paths in the result start with `name`.
static FileSet read_files(Checker *checker, const char *path, const char *name)
{
    Inspection *inspection = ARENA_NEW(checker->arena, Inspection);
    inspect_output(checker->arena, path, name, inspection);
    for (size_t i = 0; i < inspection->problems.count; i++)
        add_fault(checker, inspection->problems.items[i], NULL);
    return file_set_of(checker->arena, inspection);
}

// A linked file doesn't say which source a container came from, so objects are judged first.
static void check_objects(Checker *checker, const TargetPlan *target)
{
    for (size_t i = 0; i < target->compiles.count; i++) {
        const Compile *compile = &target->compiles.items[i];
        if (compile->source.language != LANGUAGE_CUDA)
            continue;
        Promise promise = checker->promises.items[0];
        if (compile->own_archs) {
            promise = promise_of(checker->arena, &compile->own_archs->archs,
                                 compile->own_archs->amd_archs);
            VEC_PUSH(checker->arena, &checker->promises, promise);
        }
        FileSet files = read_files(checker, compile->object, compile->source.path);
        for (size_t k = 0; k < files.count; k++)
            check_containers(checker, files.items[k], &promise, 1);
    }
}

static void check_device_code(Checker *checker, FileSet files, bool own_archs)
{
    GpuVendor vendor = checker->variant->rocm ? VENDOR_AMD : VENDOR_NVIDIA;
    checker->uses_gpu |= file_set_has_vendor(files, vendor);
    for (size_t i = 0; i < files.count; i++) {
        const InspectedFile *file = files.items[i];
        bool host = file->facts.format != BINARY_NONE;
        checker->uses_gpu |= file->code_elsewhere || links_gpu_library(file);
        if (file_is_judged_whole(file))
            check_whole(checker, (FileSet){&file, 1, 1});
        else if (host && !own_archs)
            check_containers(checker, file, checker->promises.items, checker->promises.count);
        if (file_is_vendor_library(file))
            continue;
        VEC_PUSH(checker->arena, &checker->own_files, file);
        if (checker->variant->toolkit && host)
            check_toolkit(checker, file);
    }
}

static void check_file(Checker *checker, CheckedFile checked, bool objects_passed)
{
    FileSet files = read_files(checker, checked.path, checked.name);
    const Target *target = (checked.target ? checked.target : checker->variant->targets)->target;
    check_glibc(checker, files, target->glibc);
    for (size_t i = 0; i < files.count; i++)
        if (files.items[i]->facts.kind != BINARY_OBJECT)
            file_add_warnings(checker->arena, files.items[i], &checker->warnings);
    if (is_gpu_variant(checker->variant) && objects_passed)
        check_device_code(checker, files, !checked.target || has_own_archs(target));
}

static void report(Step *step, const Checker *checker)
{
    const char *name = checker->variant->variant->name;
    Buffer *messages = &step->result.messages;
    for (size_t i = 0; i < checker->warnings.count; i++)
        buffer_format(messages, "archway: warning: %s\n", checker->warnings.items[i]);
    for (size_t i = 0; i < checker->faults.count && i < MOST_FAULTS; i++)
        buffer_format(messages, "archway: %s: %s\n", name, checker->faults.items[i]);
    if (checker->faults.count > MOST_FAULTS)
        buffer_format(messages, "archway: %s: and %zu more\n", name,
                      checker->faults.count - MOST_FAULTS);
}

bool checks_run(Step *step, const VariantPlan *variant, CheckedFiles files)
{
    Arena arena = {0};
    Checker checker = {.arena = &arena, .variant = variant};
    if (is_gpu_variant(variant)) {
        VEC_PUSH(&arena, &checker.promises,
                 promise_of(&arena, &variant->archs, variant->amd_archs));
        for (size_t i = 0; i < variant->variant->targets.count; i++)
            check_objects(&checker, &variant->targets[i]);
    }
    bool objects_passed = !checker.faults.count;
    for (size_t i = 0; i < files.count; i++)
        check_file(&checker, files.items[i], objects_passed);
    // Loose images, and projects with lists of their own, must still serve each GPU between them.
    if (is_gpu_variant(variant) && !checker.faults.count)
        check_whole(&checker, checker.own_files);
    if (is_gpu_variant(variant) && !checker.uses_gpu && !checker.faults.count)
        add_fault(&checker, "it is a GPU variant, but none of its files holds a kernel",
                  str_format(&arena,
                             "list its GPU sources under \"%s: {sources: [...]}\", and "
                             "see that the build takes its GPU path",
                             manifest_backend_name(variant->variant->backend)));
    report(step, &checker);
    bool passed = !checker.faults.count;
    if (!passed)
        step_fail_quietly(step);
    arena_free(&arena);
    return passed;
}
