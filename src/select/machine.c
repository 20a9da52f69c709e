#include "select/machine.h"

#include <string.h>

#define BLANKS " \t\r\n"

Machine machine_new(Pool *pool, const char *platform)
{
    return (Machine){
        .platform = platform,
        .nvidia = {POOL_ARRAY(pool, Gpu, MACHINE_MOST_GPUS), 0, "there is no NVIDIA GPU", false},
        .amd = {POOL_ARRAY(pool, Gpu, MACHINE_MOST_GPUS), 0, "there is no AMD GPU", false},
    };
}

Gpu *machine_add_gpu(Pool *pool, Gpus *gpus)
{
    if (gpus->count == MACHINE_MOST_GPUS)
        return NULL;
    Gpu *gpu = &gpus->items[gpus->count];
    *gpu = (Gpu){.handle = pool_format(pool, "%u", (unsigned)gpus->count++)};
    return gpu;
}

void machine_set_amd(Pool *pool, Gpu *gpu, AmdTarget target)
{
    gpu->amd = target;
    gpu->label = notation_amd(pool, target);
}

unsigned machine_jetpack_of_l4t(unsigned release)
{
    static const unsigned char jetpacks[] = {
        [32] = 4, [34] = 5, [35] = 5, [36] = 6, [38] = 7, [39] = 7};
    return release < sizeof jetpacks ? jetpacks[release] : 0;
}

const char *machine_described_platform(Pool *pool, const char *description)
{
    Texts words = pool_split(pool, description, BLANKS);
    const char *platform = NULL;
    for (size_t i = words.count; i-- && !platform;)
        platform = text_after(words.items[i], "platform=");
    return platform;
}

// "86", "8.6", "sm_86"
static bool read_capability(const char *text, unsigned *number)
{
    CudaVersion parts;
    const char *bare = text_after(text, "sm_");
    if (!notation_read_version(bare ? bare : text, &parts) || parts.major > 999 || parts.minor > 9)
        return false;
    *number = strchr(text, '.') ? parts.major * 10 + parts.minor : parts.major;
    return *number >= 20 && *number <= 999;
}

static bool read_gpu(Pool *pool, const char *text, Machine *machine)
{
    AmdTarget target;
    unsigned number;
    Gpu *gpu = NULL;
    text = pool_lower(pool, text);
    if (notation_read_amd(pool, text, &target) && (gpu = machine_add_gpu(pool, &machine->amd))) {
        machine_set_amd(pool, gpu, target);
        gpu->integrated = amd_processor_is_integrated(target.processor);
    } else if (read_capability(text, &number) && (gpu = machine_add_gpu(pool, &machine->nvidia))) {
        gpu->cuda = number;
        gpu->label = pool_format(pool, "sm_%u", number);
        gpu->integrated = cuda_gpu_is_tegra(number);
    }
    return gpu;
}

// The first number of "550.54.14", "R550" or "36.4".
static bool read_release(const char *text, unsigned *release)
{
    const char *rest = text_number(text + (*text == 'R' || *text == 'r'), release);
    return rest && (!*rest || *rest == '.') && !rest[strspn(rest, ".0123456789")];
}

static bool read_driver(const char *text, CudaVersion *driver)
{
    unsigned release;
    if (!read_release(text, &release))
        return false;
    if (release < 100)
        return notation_read_version(text, driver) && driver->major;
    *driver = cuda_driver_of_branch(release);
    return driver->major;
}

// Returns NULL, or how to write it.
static const char *read_fact(Pool *pool, const char *key, const char *value, Machine *machine)
{
    unsigned release;
    if (text_is(key, "cpu"))
        return processor_add(machine->platform, value, &machine->cpu)
                   ? NULL
                   : pool_format(pool, "name features or a level of %s", machine->platform);
    if (text_is(key, "gpu"))
        return read_gpu(pool, value, machine) ? NULL : "write it like 86, gfx1100 or gfx90a:xnack-";
    if (text_is(key, "driver"))
        return read_driver(value, &machine->driver) ? NULL : "write it like 550.54 or 12.4";
    if (text_is(key, "l4t") || text_is(key, "jetpack")) {
        if (!read_release(value, &release))
            return "write it like l4t=36.4 or jetpack=6";
        machine->jetpack = text_is(key, "l4t") ? machine_jetpack_of_l4t(release) : release;
        return NULL;
    }
    return text_is(key, "platform") ? NULL
                                    : "the keys are platform, cpu, gpu, driver, l4t and jetpack";
}

const char *machine_read_description(Pool *pool, const char *description, Machine *machine)
{
    Texts words = pool_split(pool, description, BLANKS);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchr(word, '=');
        if (!equals)
            return pool_format(pool, "\"%s\" is not KEY=VALUE, as in \"gpu=86 driver=550\"", word);
        const char *key = pool_copy(pool, word, (size_t)(equals - word));
        Texts values = pool_split(pool, equals + 1, ",");
        if (!values.count)
            return pool_format(pool, "\"%s\" has no value", word);
        for (size_t j = 0; j < values.count; j++) {
            const char *advice = read_fact(pool, key, values.items[j], machine);
            if (advice)
                return pool_format(pool, "can't read %s=%s: %s", key, values.items[j], advice);
        }
    }
    return NULL;
}

const char *machine_describe(Pool *pool, const Machine *machine)
{
    const char *text = pool_format(pool, "platform=%s", machine->platform), *gpus = "";
    const char *cpu = processor_describe(pool, machine->platform, machine->cpu);
    if (*cpu)
        text = pool_append(pool, text, " cpu=", cpu);
    for (size_t i = 0; i < machine->nvidia.count; i++)
        gpus = pool_append(pool, gpus, ",", pool_format(pool, "%u", machine->nvidia.items[i].cuda));
    for (size_t i = 0; i < machine->amd.count; i++)
        gpus = pool_append(pool, gpus, ",", machine->amd.items[i].label);
    if (*gpus)
        text = pool_append(pool, text, " gpu=", gpus);
    if (machine->driver.major)
        text = pool_format(pool, "%s driver=%u.%u", text, machine->driver.major,
                           machine->driver.minor);
    return machine->jetpack ? pool_format(pool, "%s jetpack=%u", text, machine->jetpack) : text;
}
