// This machine's NVIDIA GPUs, their driver, and its JetPack release.
#include "select/machine.h"
#include "select/system.h"

// Of CUresult.
enum {
    RESULT_STUB_LIBRARY = 34,
    RESULT_NO_DEVICE = 100,
    RESULT_INVALID_DEVICE = 101,
    RESULT_NOT_READY = 802,
    RESULT_DRIVER_MISMATCH = 803,
    RESULT_NO_FORWARD_COMPATIBILITY = 804
};

void machine_probe_jetpack(Pool *pool, const char *root, Machine *machine)
{
    // Containers may lack the file, and set this in its place.
    if (text_number(system_variable(pool, "JETSON_JETPACK"), &machine->jetpack))
        return;
    size_t size;
    unsigned release;
    const char *line =
        system_read_file(pool, pool_format(pool, "%s/etc/nv_tegra_release", root), 64, &size);
    if (line && text_number(text_after(line, "# R"), &release))
        machine->jetpack = machine_jetpack_of_l4t(release);
}

static const char *explain_result(int error)
{
    switch (error) {
    case RESULT_STUB_LIBRARY:
        return "the toolkit's stub was loaded in its place; check LD_LIBRARY_PATH";
    case RESULT_INVALID_DEVICE:
        return "check CUDA_VISIBLE_DEVICES";
    case RESULT_NOT_READY:
        return "the system isn't ready; check that the fabric manager runs";
    case RESULT_DRIVER_MISMATCH:
        return "its library and its kernel module differ; restart after updating it";
    case RESULT_NO_FORWARD_COMPATIBILITY:
        return "this GPU can't use the cuda-compat package";
    default:
        return "see what nvidia-smi says";
    }
}

// NULL if the driver works, or isn't there.
static const char *driver_trouble(Pool *pool, const NvidiaReply *reply, unsigned timeout_ms)
{
    int most = sizeof reply->detail;
    if (reply->outcome == NVIDIA_UNLOADABLE)
        return pool_format(pool, "the NVIDIA driver doesn't load: %.*s", most, reply->detail);
    if (reply->outcome == NVIDIA_NO_PROCESS)
        return pool_format(pool, "can't start a process to ask the NVIDIA driver: %.*s", most,
                           reply->detail);
    if (reply->outcome == NVIDIA_CRASHED)
        return "the NVIDIA driver crashed when it was started";
    if (reply->outcome == NVIDIA_TIMED_OUT)
        return pool_format(pool,
                           "the NVIDIA driver gave no answer in %u ms (ARCHWAY_PROBE_TIMEOUT_MS)",
                           timeout_ms);
    if (reply->error && reply->error != RESULT_NO_DEVICE)
        return pool_format(pool, "the NVIDIA driver gave error %d: %s", reply->error,
                           explain_result(reply->error));
    return NULL;
}

static bool is_switched_on(Pool *pool, const char *name)
{
    const char *value = system_variable(pool, name);
    return value && text_is(value, "1");
}

static void add_devices(Pool *pool, const NvidiaReply *reply, const char *visible, Gpus *gpus)
{
    // The driver numbers devices in the order of that list.
    Texts handles = pool_split(pool, visible ? visible : "", ",");
    for (int i = 0; i < reply->count && i < NVIDIA_MOST_DEVICES; i++) {
        const NvidiaDevice *device = &reply->devices[i];
        Gpu *gpu = machine_add_gpu(pool, gpus);
        if (!gpu)
            return;
        gpu->cuda = (unsigned)device->major * 10 + (unsigned)device->minor;
        gpu->integrated = device->integrated;
        const char *name = pool_format(pool, "%.*s", (int)sizeof device->name, device->name);
        gpu->label = pool_append(pool, name, ", ", pool_format(pool, "sm_%u", gpu->cuda));
        if ((size_t)i < handles.count)
            gpu->handle = handles.items[i];
    }
}

void machine_probe_nvidia(Pool *pool, unsigned timeout_ms, Machine *machine)
{
    Gpus *gpus = &machine->nvidia;
    const char *visible = system_variable(pool, "CUDA_VISIBLE_DEVICES");
    if (visible)
        gpus->absence = pool_format(pool, "CUDA_VISIBLE_DEVICES=%s leaves no NVIDIA GPU", visible);
    // The driver ends the list at its first invalid entry, so it needn't be started for these.
    if (visible && (!*visible || text_after(visible, "-1")))
        return;

    NvidiaReply *reply = POOL_ARRAY(pool, NvidiaReply, 1);
    system_ask_nvidia(timeout_ms, reply);
    if (reply->version > 0)
        machine->driver = (CudaVersion){reply->version / 1000, reply->version % 1000 / 10};
    const char *trouble = driver_trouble(pool, reply, timeout_ms);
    gpus->troubled = trouble;
    if (trouble || reply->outcome == NVIDIA_ABSENT)
        gpus->absence = trouble ? trouble : "there is no NVIDIA driver";
    else if (!reply->error)
        add_devices(pool, reply, visible, gpus);
    machine->no_cubins = is_switched_on(pool, "CUDA_FORCE_PTX_JIT");
    machine->no_ptx = is_switched_on(pool, "CUDA_DISABLE_PTX_JIT");
}
