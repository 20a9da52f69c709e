#include "gpu/amd_target.h"

#include <ctype.h>
#include <stdlib.h>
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

const AmdProcessor *amd_processor_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (str_equal(processors[i].name, name))
            return &processors[i];
    return NULL;
}

const AmdProcessor *amd_processor_by_code(unsigned elf_code)
{
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i].elf_code == elf_code)
            return &processors[i];
    return NULL;
}

const AmdProcessor *amd_processors(size_t *count)
{
    *count = COUNT_OF(processors);
    return processors;
}

bool amd_processor_is_generic(const char *name)
{
    return str_ends(name, "-generic");
}

const char *amd_processor_from_version(Arena *arena, unsigned version)
{
    return str_format(arena, "gfx%u%x%x", version / 10000, version / 100 % 100, version % 100);
}

static bool looks_like_processor(const char *name)
{
    const char *rest = str_after(name, "gfx");
    if (!rest || *rest < '1' || *rest > '9')
        return false;
    if (amd_processor_is_generic(rest))
        return strspn(rest, "0123456789-") == strlen(rest) - strlen("generic");
    size_t length = strlen(rest);
    return (length == 3 || length == 4) && strspn(rest, "0123456789abcdef") == length;
}

static bool refuse_processor(Arena *arena, const char *text, const char *name, Error *error)
{
    error_usage(error, "\"%s\" is not an AMD GPU target", text);
    const char *prefixed = str_concat(arena, "gfx", name);
    if (amd_processor_find(prefixed))
        return error_hint(error, "did you mean \"%s\"?", prefixed);
    if (str_starts(name, "sm_") || str_starts(name, "compute_") || isdigit((unsigned char)*name))
        return error_hint(error, "it looks like NVIDIA's; list it in a variant that has \"cuda:\"");
    return error_hint(error, "write it like gfx1100, gfx90a:xnack+ or gfx11-generic");
}

static bool parse_feature(const char *text, const char *feature, AmdTarget *target, Error *error)
{
    const AmdProcessor *known = amd_processor_find(target->processor);
    const char *sign = str_after(feature, "xnack");
    bool xnack = sign != NULL;
    if (!xnack)
        sign = str_after(feature, "sramecc");
    if (!sign || (!str_equal(sign, "+") && !str_equal(sign, "-"))) {
        error_usage(error, "\"%s\" has the unknown feature \"%s\"", text, feature);
        return error_hint(error, "the features are xnack+, xnack-, sramecc+ and sramecc-");
    }
    const char *name = xnack ? "xnack" : "sramecc";
    if (known && !(xnack ? known->xnack : known->sramecc)) {
        error_usage(error, "%s has no %s setting", known->name, name);
        return error_hint(error, "remove \":%s\"", feature);
    }
    AmdMode *mode = xnack ? &target->xnack : &target->sramecc;
    if (*mode != AMD_ANY) {
        error_usage(error, "\"%s\" sets %s twice", text, name);
        return error_hint(error, "list a target for each setting");
    }
    *mode = *sign == '+' ? AMD_ON : AMD_OFF;
    return true;
}

bool amd_target_parse(Arena *arena, const char *text, AmdTarget *target, Error *error)
{
    char *lower = str_copy(arena, text);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    size_t length = strcspn(lower, ":");
    *target = (AmdTarget){str_slice(arena, lower, length), AMD_ANY, AMD_ANY};
    if (!looks_like_processor(target->processor))
        return refuse_processor(arena, text, target->processor, error);
    for (const char *rest = lower + length; *rest == ':'; rest += length) {
        length = strcspn(++rest, ":");
        if (!parse_feature(text, str_slice(arena, rest, length), target, error))
            return false;
    }
    return true;
}

static AmdMode elf_mode(unsigned field)
{
    return field ? (AmdMode)field : AMD_ANY;
}

bool amd_target_from_elf(unsigned flags, AmdTarget *target)
{
    const AmdProcessor *processor = amd_processor_by_code(flags & 0xff);
    if (processor)
        *target = (AmdTarget){processor->name, elf_mode(flags >> 10 & 3), elf_mode(flags >> 8 & 3)};
    return processor != NULL;
}

static const char *feature_text(Arena *arena, const char *name, AmdMode mode)
{
    return mode == AMD_ANY ? "" : str_format(arena, ":%s%c", name, mode == AMD_ON ? '+' : '-');
}

const char *amd_target_text(Arena *arena, AmdTarget target)
{
    return str_format(arena, "%s%s%s", target.processor,
                      feature_text(arena, "sramecc", target.sramecc),
                      feature_text(arena, "xnack", target.xnack));
}

static long processor_rank(const char *name)
{
    return strtol(name + strlen("gfx"), NULL, 16) + (amd_processor_is_generic(name) ? 0x100000 : 0);
}

int amd_target_compare(AmdTarget a, AmdTarget b)
{
    int order = (int)(processor_rank(a.processor) - processor_rank(b.processor));
    if (order == 0)
        order = strcmp(a.processor, b.processor);
    if (order == 0)
        order = (int)a.sramecc - (int)b.sramecc;
    return order ? order : (int)a.xnack - (int)b.xnack;
}

void amd_targets_add(Arena *arena, AmdTargets *targets, AmdTarget target)
{
    for (size_t i = 0; i < targets->count; i++)
        if (amd_target_compare(targets->items[i], target) == 0)
            return;
    VEC_PUSH(arena, targets, target);
    size_t at = targets->count - 1;
    for (; at && amd_target_compare(targets->items[at - 1], target) > 0; at--)
        targets->items[at] = targets->items[at - 1];
    targets->items[at] = target;
}

bool amd_target_runs_on(AmdTarget code, AmdTarget gpu)
{
    const AmdProcessor *known = amd_processor_find(gpu.processor);
    bool member = known && known->generic && str_equal(known->generic, code.processor);
    return (member || str_equal(code.processor, gpu.processor)) &&
           (code.sramecc == AMD_ANY || code.sramecc == gpu.sramecc) &&
           (code.xnack == AMD_ANY || code.xnack == gpu.xnack);
}

static bool some_runs_on(AmdTargets codes, AmdTarget gpu)
{
    for (size_t i = 0; i < codes.count; i++)
        if (amd_target_runs_on(codes.items[i], gpu))
            return true;
    return false;
}

bool amd_targets_cover(AmdTargets codes, AmdTarget gpu)
{
    for (unsigned settings = 0; settings < 4; settings++) {
        AmdTarget set = gpu;
        if (set.sramecc == AMD_ANY)
            set.sramecc = settings & 1 ? AMD_ON : AMD_OFF;
        if (set.xnack == AMD_ANY)
            set.xnack = settings & 2 ? AMD_ON : AMD_OFF;
        if (!some_runs_on(codes, set))
            return false;
    }
    return true;
}
