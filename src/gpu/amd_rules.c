#include "gpu/amd_rules.h"

#include <string.h>

static const AmdProcessor processors[] = {
    {"gfx600", 0x20, false, false, NULL, NULL},
    {"gfx601", 0x21, false, false, NULL, NULL},
    {"gfx602", 0x3a, false, false, NULL, NULL},
    {"gfx700", 0x22, false, false, NULL, NULL},
    {"gfx701", 0x23, false, false, NULL, NULL},
    {"gfx702", 0x24, false, false, NULL, NULL},
    {"gfx703", 0x25, false, false, NULL, NULL},
    {"gfx704", 0x26, false, false, NULL, NULL},
    {"gfx705", 0x3b, false, false, NULL, NULL},
    {"gfx801", 0x28, false, true, NULL, NULL},
    {"gfx802", 0x29, false, false, NULL, NULL},
    {"gfx803", 0x2a, false, false, NULL, "MI6, MI8"},
    {"gfx805", 0x3c, false, false, NULL, NULL},
    {"gfx810", 0x2b, false, true, NULL, NULL},
    {"gfx900", 0x2c, false, true, "gfx9-generic", "MI25, RX Vega"},
    {"gfx902", 0x2d, false, true, "gfx9-generic", NULL},
    {"gfx904", 0x2e, false, true, "gfx9-generic", NULL},
    {"gfx906", 0x2f, true, true, "gfx9-generic", "MI50, MI60, Radeon VII"},
    {"gfx908", 0x30, true, true, NULL, "MI100"},
    {"gfx909", 0x31, false, true, "gfx9-generic", NULL},
    {"gfx90a", 0x3f, true, true, NULL, "MI210, MI250"},
    {"gfx90c", 0x32, false, true, "gfx9-generic", NULL},
    {"gfx940", 0x40, true, true, NULL, NULL},
    {"gfx941", 0x4b, true, true, NULL, NULL},
    {"gfx942", 0x4c, true, true, "gfx9-4-generic", "MI300, MI325X"},
    {"gfx950", 0x4f, true, true, "gfx9-4-generic", "MI350X"},
    {"gfx1010", 0x33, false, true, "gfx10-1-generic", "RX 5700"},
    {"gfx1011", 0x34, false, true, "gfx10-1-generic", NULL},
    {"gfx1012", 0x35, false, true, "gfx10-1-generic", "RX 5500"},
    {"gfx1013", 0x42, false, true, "gfx10-1-generic", NULL},
    {"gfx1030", 0x36, false, false, "gfx10-3-generic", "RX 6800, RX 6900, W6800"},
    {"gfx1031", 0x37, false, false, "gfx10-3-generic", "RX 6700"},
    {"gfx1032", 0x38, false, false, "gfx10-3-generic", "RX 6600"},
    {"gfx1033", 0x39, false, false, "gfx10-3-generic", NULL},
    {"gfx1034", 0x3e, false, false, "gfx10-3-generic", NULL},
    {"gfx1035", 0x3d, false, false, "gfx10-3-generic", "Radeon 680M"},
    {"gfx1036", 0x45, false, false, "gfx10-3-generic", NULL},
    {"gfx1100", 0x41, false, false, "gfx11-generic", "RX 7900, W7900"},
    {"gfx1101", 0x46, false, false, "gfx11-generic", "RX 7700, RX 7800"},
    {"gfx1102", 0x47, false, false, "gfx11-generic", "RX 7600"},
    {"gfx1103", 0x44, false, false, "gfx11-generic", "Radeon 780M"},
    {"gfx1150", 0x43, false, false, "gfx11-generic", "Strix Point"},
    {"gfx1151", 0x4a, false, false, "gfx11-generic", "Strix Halo"},
    {"gfx1152", 0x55, false, false, "gfx11-generic", NULL},
    {"gfx1153", 0x58, false, false, "gfx11-generic", NULL},
    {"gfx1200", 0x48, false, false, "gfx12-generic", NULL},
    {"gfx1201", 0x4e, false, false, "gfx12-generic", "RX 9070"},
    {"gfx9-generic", 0x51, false, true, NULL, NULL},
    {"gfx9-4-generic", 0x5f, true, true, NULL, NULL},
    {"gfx10-1-generic", 0x52, false, true, NULL, NULL},
    {"gfx10-3-generic", 0x53, false, false, NULL, NULL},
    {"gfx11-generic", 0x54, false, false, NULL, NULL},
    {"gfx12-generic", 0x59, false, false, NULL, NULL},
};

static const size_t PROCESSOR_COUNT = sizeof processors / sizeof processors[0];

static bool same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

const AmdProcessor *amd_processor_find(const char *name)
{
    for (size_t i = 0; i < PROCESSOR_COUNT; i++)
        if (same(processors[i].name, name))
            return &processors[i];
    return NULL;
}

const AmdProcessor *amd_processor_by_code(unsigned elf_code)
{
    for (size_t i = 0; i < PROCESSOR_COUNT; i++)
        if (processors[i].elf_code == elf_code)
            return &processors[i];
    return NULL;
}

bool amd_processor_is_integrated(const char *name)
{
    static const char *const integrated[] = {"gfx801",  "gfx810",  "gfx902",  "gfx909",  "gfx90c",
                                             "gfx1013", "gfx1033", "gfx1035", "gfx1036", "gfx1103",
                                             "gfx1150", "gfx1151", "gfx1152", "gfx1153"};
    for (size_t i = 0; i < sizeof integrated / sizeof integrated[0]; i++)
        if (same(integrated[i], name))
            return true;
    return false;
}

const AmdProcessor *amd_processors(size_t *count)
{
    *count = PROCESSOR_COUNT;
    return processors;
}

bool amd_target_runs_on(AmdTarget code, AmdTarget gpu)
{
    const AmdProcessor *known = amd_processor_find(gpu.processor);
    bool member = known && known->generic && same(known->generic, code.processor);
    return (member || same(code.processor, gpu.processor)) &&
           (code.sramecc == AMD_ANY || code.sramecc == gpu.sramecc) &&
           (code.xnack == AMD_ANY || code.xnack == gpu.xnack);
}

static bool some_runs_on(const AmdTarget *codes, size_t count, AmdTarget gpu)
{
    for (size_t i = 0; i < count; i++)
        if (amd_target_runs_on(codes[i], gpu))
            return true;
    return false;
}

bool amd_codes_cover(const AmdTarget *codes, size_t count, AmdTarget gpu)
{
    for (unsigned settings = 0; settings < 4; settings++) {
        AmdTarget set = gpu;
        if (set.sramecc == AMD_ANY)
            set.sramecc = settings & 1 ? AMD_ON : AMD_OFF;
        if (set.xnack == AMD_ANY)
            set.xnack = settings & 2 ? AMD_ON : AMD_OFF;
        if (!some_runs_on(codes, count, set))
            return false;
    }
    return true;
}
