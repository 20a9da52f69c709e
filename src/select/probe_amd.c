// This machine's AMD GPUs, from the kernel's topology and the variables that ROCm obeys. No library
// of ROCm is loaded.
#include "select/machine.h"
#include "select/system.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_NODES = 1024,
    MOST_PROPERTY_BYTES = 1 << 14,
    CAPABILITY_SRAM_ECC = 0x04000000
};

typedef struct KfdGpu {
    unsigned node;
    const char *properties; // lines of a name and a decimal number
} KfdGpu;

typedef struct KfdGpus {
    KfdGpu *items;
    size_t count;
} KfdGpus;

// 0 if it is absent.
static unsigned long long property_of(KfdGpu gpu, const char *name)
{
    for (const char *line = gpu.properties; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        const char *value = text_after(line, name);
        if (value && *value == ' ')
            return strtoull(value, NULL, 10);
    }
    return 0;
}

static bool can_open(Pool *pool, const char *root, const char *device, Gpus *gpus)
{
    int cause = system_device_error(pool_format(pool, "%s%s", root, device));
    if (cause) {
        gpus->troubled = true;
        gpus->absence = pool_format(
            pool, "%s can't be opened (%s); join its group, or pass it into the container", device,
            strerror(cause));
    }
    return !cause;
}

// The runtime passes over a GPU whose files this process is kept from, and doesn't count it.
static KfdGpus list_nodes(Pool *pool, const char *root, Gpus *gpus)
{
    KfdGpus found = {POOL_ARRAY(pool, KfdGpu, MACHINE_MOST_GPUS), 0};
    for (unsigned node = 0; node < MOST_NODES && found.count < MACHINE_MOST_GPUS; node++) {
        const char *folder =
            pool_format(pool, "%s/sys/class/kfd/kfd/topology/nodes/%u", root, node);
        size_t size;
        KfdGpu gpu = {node, system_read_file(pool, pool_format(pool, "%s/properties", folder),
                                             MOST_PROPERTY_BYTES, &size)};
        if (!gpu.properties && !system_file_exists(folder))
            break;
        if (!property_of(gpu, "gfx_target_version"))
            continue; // a CPU
        if (!found.count && !can_open(pool, root, "/dev/kfd", gpus))
            break;
        unsigned minor = (unsigned)property_of(gpu, "drm_render_minor");
        if (!minor || can_open(pool, root, pool_format(pool, "/dev/dri/renderD%u", minor), gpus))
            found.items[found.count++] = gpu;
    }
    return found;
}

// An index, or the start of just one GPU's "GPU-<hex>". Gives the count for anything else.
static size_t find_entry(Pool *pool, KfdGpus gpus, const char *entry)
{
    unsigned number;
    if (text_is_number(entry, &number))
        return number < gpus.count ? number : gpus.count;
    const char *digits = text_after(pool_lower(pool, entry), "gpu-");
    size_t found = gpus.count, matches = 0;
    for (size_t i = 0; digits && *digits && i < gpus.count; i++) {
        unsigned long long id = property_of(gpus.items[i], "unique_id");
        const char *hex = pool_format(pool, "%08x%08x", (unsigned)(id >> 32), (unsigned)id);
        if (id && text_after(hex, digits)) {
            found = i;
            matches++;
        }
    }
    return matches == 1 ? found : gpus.count;
}

// Fills `places` with those that the first set variable among `names` lists, or with all.
// The list ends at its first invalid or repeated entry.
static size_t list_visible(Pool *pool, KfdGpus all, const char *const *names, size_t *places,
                           Gpus *gpus)
{
    const char *list = NULL;
    while (*names && !(list = system_variable(pool, *names)))
        names++;
    size_t count = 0;
    for (; !list && count < all.count; count++)
        places[count] = count;
    if (!list || !all.count)
        return count;
    gpus->absence = pool_format(pool, "%s=%s leaves no AMD GPU", *names, list);
    gpus->troubled = false;
    Texts entries = pool_split(pool, list, ", ");
    bool listed[MACHINE_MOST_GPUS] = {false};
    for (; count < entries.count; count++) {
        size_t place = find_entry(pool, all, entries.items[count]);
        if (place == all.count || listed[place])
            break;
        listed[place] = true;
        places[count] = place;
    }
    return count;
}

static const char *processor_name(Pool *pool, unsigned major, unsigned minor, unsigned step)
{
    return pool_format(pool, "gfx%u%x%x", major, minor, step);
}

// sysfs shows the real chip, whatever it poses as. NULL for an override that can't be read.
static const char *posing_as(Pool *pool, unsigned node, const char *real, Gpus *gpus)
{
    const char *name = pool_format(pool, "HSA_OVERRIDE_GFX_VERSION_%u", node);
    const char *value = system_variable(pool, name);
    if (!value)
        value = system_variable(pool, name = "HSA_OVERRIDE_GFX_VERSION");
    if (!value)
        return real;
    Texts parts = pool_split(pool, value, ".");
    unsigned major, minor, step;
    if (parts.count == 3 && text_is_number(parts.items[0], &major) &&
        text_is_number(parts.items[1], &minor) && text_is_number(parts.items[2], &step))
        return processor_name(pool, major, minor, step);
    gpus->troubled = true;
    gpus->absence = pool_format(pool, "%s=%s stops ROCm; write it like 10.3.0", name, value);
    return NULL;
}

// AMD_ANY where the kernel's default depends on the chip.
static AmdMode xnack_mode(Pool *pool, const char *root, bool integrated)
{
    const char *asked = system_variable(pool, "HSA_XNACK");
    if (asked && (text_is(asked, "0") || text_is(asked, "1")))
        return *asked == '1' ? AMD_ON : AMD_OFF;
    size_t size;
    const char *no_retry = system_read_file(
        pool, pool_format(pool, "%s/sys/module/amdgpu/parameters/noretry", root), 8, &size);
    if (no_retry && (*no_retry == '0' || *no_retry == '1'))
        return *no_retry == '0' ? AMD_ON : AMD_OFF;
    return integrated ? AMD_ANY : AMD_OFF;
}

static bool describe_node(Pool *pool, const char *root, KfdGpu node, Gpu *gpu, Gpus *gpus)
{
    unsigned version = (unsigned)property_of(node, "gfx_target_version");
    const char *real = processor_name(pool, version / 10000, version / 100 % 100, version % 100);
    AmdTarget target = {posing_as(pool, node.node, real, gpus), AMD_ANY, AMD_ANY};
    if (!target.processor)
        return false;
    gpu->integrated = amd_processor_is_integrated(real);
    const AmdProcessor *known = amd_processor_find(target.processor);
    if (known && known->sramecc)
        target.sramecc = property_of(node, "capability") & CAPABILITY_SRAM_ECC ? AMD_ON : AMD_OFF;
    if (known && known->xnack)
        target.xnack = xnack_mode(pool, root, gpu->integrated);
    machine_set_amd(pool, gpu, target);
    return true;
}

void machine_probe_amd(Pool *pool, const char *root, Machine *machine)
{
    static const char *const of_rocr[] = {"ROCR_VISIBLE_DEVICES", NULL};
    static const char *const of_hip[] = {"HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES",
                                         "GPU_DEVICE_ORDINAL", NULL};
    Gpus *gpus = &machine->amd;
    if (!text_after(machine->platform, "linux-")) {
        gpus->absence = "AMD GPUs are only found on Linux";
        return;
    }
    size_t places[MACHINE_MOST_GPUS];
    KfdGpus all = list_nodes(pool, root, gpus);
    KfdGpus below_hip = {POOL_ARRAY(pool, KfdGpu, all.count),
                         list_visible(pool, all, of_rocr, places, gpus)};
    for (size_t i = 0; i < below_hip.count; i++)
        below_hip.items[i] = all.items[places[i]];

    size_t count = list_visible(pool, below_hip, of_hip, places, gpus);
    for (size_t i = 0; i < count; i++) {
        Gpu *gpu = machine_add_gpu(pool, gpus);
        if (!gpu || !describe_node(pool, root, below_hip.items[places[i]], gpu, gpus)) {
            gpus->count = 0;
            return;
        }
        gpu->handle = pool_format(pool, "%u", (unsigned)places[i]);
    }
    machine->blas_folder = system_variable(pool, "ROCBLAS_TENSILE_LIBPATH");
}
