#include "inspect/wanted.h"

#include "gpu/gpu_names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void wanted_add(Arena *arena, WantedGpus *wanted, WantedGpu gpu)
{
    for (size_t i = 0; i < wanted->count; i++) {
        const WantedGpu *other = &wanted->items[i];
        if (other->vendor == gpu.vendor && other->demand == gpu.demand &&
            (gpu.vendor == VENDOR_AMD ? amd_target_compare(other->amd, gpu.amd)
                                      : cuda_arch_compare(other->arch, gpu.arch)) == 0)
            return;
    }
    VEC_PUSH(arena, wanted, gpu);
}

void wanted_add_cuda(Arena *arena, const ArchList *list, WantedGpus *wanted)
{
    for (size_t i = 0; i < list->images.count; i++) {
        const CudaImage *image = &list->images.items[i];
        Demand demand = image->code == CUDA_CUBIN ? DEMAND_NATIVE
                        : image->code == CUDA_PTX ? DEMAND_PTX
                                                  : DEMAND_RUNS;
        wanted_add(arena, wanted, (WantedGpu){.arch = image->arch, .demand = demand});
    }
}

void wanted_add_amd(Arena *arena, AmdTargets targets, WantedGpus *wanted)
{
    for (size_t i = 0; i < targets.count; i++)
        wanted_add(arena, wanted, (WantedGpu){.vendor = VENDOR_AMD, .amd = targets.items[i]});
}

// A generic target stands for its members.
static bool parse_amd(Arena *arena, const char *word, WantedGpus *wanted, Error *error)
{
    WantedGpu gpu = {.vendor = VENDOR_AMD};
    if (!amd_target_parse(arena, word, &gpu.amd, error))
        return false;
    size_t count, members = 0;
    const AmdProcessor *processors = amd_processors(&count);
    for (size_t i = 0; i < count; i++) {
        if (!processors[i].generic || !str_equal(processors[i].generic, gpu.amd.processor))
            continue;
        WantedGpu member = gpu;
        member.amd.processor = processors[i].name;
        wanted_add(arena, wanted, member);
        members++;
    }
    if (!members)
        wanted_add(arena, wanted, gpu);
    return true;
}

// An `f` architecture stands for its family.
static void add_cuda(Arena *arena, CudaArch arch, Demand demand, WantedGpus *wanted)
{
    CudaArch first = {arch.number, demand == DEMAND_PTX ? arch.suffix : 0};
    wanted_add(arena, wanted, (WantedGpu){.arch = first, .demand = demand});
    size_t count;
    const CudaGpu *gpus = cuda_gpus(&count);
    for (size_t i = 0; i < count && arch.suffix == 'f' && demand != DEMAND_PTX; i++)
        if (gpus[i].number > arch.number && gpus[i].number / 10 == arch.number / 10)
            wanted_add(arena, wanted, (WantedGpu){.arch = {gpus[i].number, 0}, .demand = demand});
}

static bool cut_ending(char *word, const char *ending)
{
    size_t length = strlen(word), cut = strlen(ending);
    if (length <= cut || strcasecmp(word + length - cut, ending) != 0)
        return false;
    word[length - cut] = '\0';
    return true;
}

static bool parse_cuda(Arena *arena, const char *text, WantedGpus *wanted)
{
    char *word = str_copy(arena, text);
    bool also_ptx = cut_ending(word, "+ptx"), real = cut_ending(word, "-real");
    bool only_ptx = cut_ending(word, "-virtual") || str_starts(word, "compute_");
    const char *number = str_starts(word, "compute_") ? word + strlen("compute_")
                         : str_starts(word, "sm_")    ? word + strlen("sm_")
                         : str_starts(word, "sm")     ? word + strlen("sm")
                                                      : word;
    CudaArch arch;
    if (!cuda_arch_parse(number, &arch) || !cuda_arch_suffix_exists(arch))
        return false;
    if (!only_ptx)
        add_cuda(arena, arch, real ? DEMAND_NATIVE : DEMAND_RUNS, wanted);
    if (only_ptx || also_ptx)
        add_cuda(arena, arch, DEMAND_PTX, wanted);
    return true;
}

// Takes the longest run of words from `*at` on that names a product, or else one word.
static bool parse_next(Arena *arena, StrList words, size_t *at, WantedGpus *wanted, Error *error)
{
    const char *word = words.items[*at];
    size_t taken = 1;
    for (size_t count = words.count - *at; count > 0 && taken == 1; count--) {
        StrList run = {words.items + *at, count, count};
        const char *named = gpu_name_architecture(arena, strlist_join(arena, run, " "));
        if (named) {
            word = named;
            taken = count;
        }
    }
    *at += taken;
    if (strncasecmp(word, "gfx", 3) == 0)
        return parse_amd(arena, word, wanted, error);
    if (parse_cuda(arena, word, wanted))
        return true;
    error_usage(error, "\"%s\" is neither an architecture nor a known GPU", word);
    const char *closest = isdigit((unsigned char)*word) ? NULL : gpu_name_closest(arena, word);
    return closest ? error_hint(error, "did you mean \"%s\"?", closest)
                   : error_hint(error, "write it like 80, 9.0, H100, \"RTX 4090\" or gfx1100");
}

bool wanted_parse(Arena *arena, const char *text, WantedGpus *wanted, Error *error)
{
    StrList items = str_split(arena, text, ",;");
    bool any = false;
    for (size_t i = 0; i < items.count; i++) {
        StrList words = str_split(arena, items.items[i], " \t\n");
        for (size_t at = 0; at < words.count; any = true)
            if (!parse_next(arena, words, &at, wanted, error))
                return false;
    }
    return any || error_usage(error, "the list of GPUs is empty");
}

const char *wanted_architecture(Arena *arena, WantedGpu gpu)
{
    return gpu.vendor == VENDOR_AMD ? amd_target_text(arena, gpu.amd)
                                    : cuda_arch_text(arena, gpu.arch);
}

const char *wanted_products(WantedGpu gpu)
{
    if (gpu.vendor == VENDOR_AMD) {
        const AmdProcessor *processor = amd_processor_find(gpu.amd.processor);
        return processor ? processor->products : NULL;
    }
    const CudaGpu *known = cuda_gpu_find(gpu.arch.number);
    return known ? known->products : NULL;
}

const char *wanted_label(Arena *arena, WantedGpu gpu)
{
    const char *architecture = wanted_architecture(arena, gpu), *name = wanted_products(gpu);
    if (!name)
        return architecture;
    if (gpu.vendor == VENDOR_NVIDIA)
        name = cuda_gpu_find(gpu.arch.number)->name;
    return str_format(arena, "%s (%.*s)", architecture, (int)strcspn(name, ","), name);
}

bool driver_parse(const char *text, CudaVersion *driver, Error *error)
{
    enum {
        OLDEST_RELEASE = 9,
        LOWEST_BRANCH = 100,
        HIGHEST_BRANCH = 9999
    };
    const char *digits = text + (*text == 'R' || *text == 'r');
    char *rest;
    unsigned long first = strtoul(digits, &rest, 10);
    *driver = (CudaVersion){0, 0};
    if (isdigit((unsigned char)*digits) && !rest[strspn(rest, "0123456789.")]) {
        if (first >= LOWEST_BRANCH && first <= HIGHEST_BRANCH)
            *driver = cuda_driver_of_branch((unsigned)first);
        else if (first >= OLDEST_RELEASE && first < LOWEST_BRANCH)
            *driver =
                (CudaVersion){(unsigned)first, *rest ? (unsigned)strtoul(rest + 1, NULL, 10) : 0};
    }
    if (driver->major)
        return true;
    error_usage(error, "\"%s\" is not the version of an NVIDIA driver", text);
    return error_hint(error,
                      "give its number, like 550 or 550.54.14, or its CUDA release, like 12.4");
}

const char *driver_text(Arena *arena, CudaVersion driver)
{
    unsigned branch = cuda_driver_branch(driver);
    return branch ? str_format(arena, "%u (CUDA %u.%u)", branch, driver.major, driver.minor)
                  : str_format(arena, "for CUDA %u.%u", driver.major, driver.minor);
}
