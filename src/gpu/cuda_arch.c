#include "gpu/cuda_arch.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// The releases that build an architecture. A zero `last` means that the newest still does.
typedef struct Lifetime {
    unsigned number;
    CudaVersion first, last;
} Lifetime;

static const Lifetime lifetimes[] = {
    {35, {11, 0}, {11, 8}}, {37, {11, 0}, {11, 8}}, {50, {11, 0}, {12, 9}},  {52, {11, 0}, {12, 9}},
    {53, {11, 0}, {12, 9}}, {60, {11, 0}, {12, 9}}, {61, {11, 0}, {12, 9}},  {62, {11, 0}, {12, 9}},
    {70, {11, 0}, {12, 9}}, {72, {11, 0}, {12, 9}}, {75, {11, 0}, {0, 0}},   {80, {11, 0}, {0, 0}},
    {86, {11, 1}, {0, 0}},  {87, {11, 4}, {0, 0}},  {88, {13, 0}, {0, 0}},   {89, {11, 8}, {0, 0}},
    {90, {11, 8}, {0, 0}},  {100, {12, 8}, {0, 0}}, {101, {12, 8}, {12, 9}}, {103, {12, 9}, {0, 0}},
    {107, {13, 4}, {0, 0}}, {110, {13, 0}, {0, 0}}, {120, {12, 8}, {0, 0}},  {121, {12, 9}, {0, 0}},
};

// What a suffix needs beyond its plain architecture: a lowest number and a first release.
static const Lifetime exact_suffix = {90, {12, 0}, {0, 0}};
static const Lifetime family_suffix = {100, {12, 9}, {0, 0}};

enum {
    LOWEST_NUMBER = 20,
    MOST_DIGITS = 3
};

bool cuda_arch_parse(const char *text, CudaArch *arch)
{
    size_t digits = strspn(text, "0123456789");
    if (digits == 0 || digits > MOST_DIGITS || text[0] == '0')
        return false;
    unsigned number = (unsigned)strtoul(text, NULL, 10);
    text += digits;
    if (text[0] == '.' && isdigit((unsigned char)text[1]) && digits < MOST_DIGITS) {
        number = number * 10 + (unsigned)(text[1] - '0');
        text += 2;
    }
    char suffix = (char)tolower((unsigned char)text[0]);
    if (number < LOWEST_NUMBER || (suffix && (text[1] || !strchr("af", suffix))))
        return false;
    *arch = (CudaArch){number, suffix};
    return true;
}

const char *cuda_arch_text(Arena *arena, CudaArch arch)
{
    return str_format(arena, "%u%s", arch.number, (char[]){arch.suffix, '\0'});
}

static int compare_numbers(unsigned a, unsigned b)
{
    return (a > b) - (a < b);
}

int cuda_arch_compare(CudaArch a, CudaArch b)
{
    return a.number != b.number ? compare_numbers(a.number, b.number) : a.suffix - b.suffix;
}

bool cuda_archs_have(CudaArchs archs, CudaArch arch)
{
    for (size_t i = 0; i < archs.count; i++)
        if (cuda_arch_compare(archs.items[i], arch) == 0)
            return true;
    return false;
}

void cuda_archs_add(Arena *arena, CudaArchs *archs, CudaArch arch)
{
    if (cuda_archs_have(*archs, arch))
        return;
    VEC_PUSH(arena, archs, arch);
    size_t at = archs->count - 1;
    for (; at && cuda_arch_compare(archs->items[at - 1], arch) > 0; at--)
        archs->items[at] = archs->items[at - 1];
    archs->items[at] = arch;
}

CudaArchs cuda_archs_scan(Arena *arena, const char *text)
{
    CudaArchs archs = {0};
    while ((text = strstr(text, "sm_"))) {
        text += strlen("sm_");
        CudaArch arch;
        if (cuda_arch_parse(str_slice(arena, text, strspn(text, "0123456789af")), &arch))
            cuda_archs_add(arena, &archs, arch);
    }
    return archs;
}

static const Lifetime *suffix_lifetime(char suffix)
{
    return suffix == 'a' ? &exact_suffix : &family_suffix;
}

bool cuda_arch_suffix_exists(CudaArch arch)
{
    return !arch.suffix || arch.number >= suffix_lifetime(arch.suffix)->number;
}

static bool find_lifetime(CudaArch arch, Lifetime *lifetime)
{
    for (size_t i = 0; i < COUNT_OF(lifetimes); i++) {
        if (lifetimes[i].number != arch.number)
            continue;
        *lifetime = lifetimes[i];
        CudaVersion suffix_first = suffix_lifetime(arch.suffix)->first;
        if (arch.suffix && cuda_version_compare(suffix_first, lifetime->first) > 0)
            lifetime->first = suffix_first;
        return cuda_arch_suffix_exists(arch);
    }
    return false;
}

static bool is_within(CudaVersion version, const Lifetime *lifetime)
{
    return cuda_version_compare(version, lifetime->first) >= 0 &&
           (!lifetime->last.major || cuda_version_compare(version, lifetime->last) <= 0);
}

static bool reports_suffixes(const CudaSupport *toolkit)
{
    for (size_t i = 0; i < toolkit->archs.count; i++)
        if (toolkit->archs.items[i].suffix)
            return true;
    return false;
}

bool cuda_supports(const CudaSupport *toolkit, CudaArch arch)
{
    if (!toolkit->archs.count) {
        Lifetime lifetime;
        return find_lifetime(arch, &lifetime) && is_within(toolkit->version, &lifetime);
    }
    if (!arch.suffix || reports_suffixes(toolkit))
        return cuda_archs_have(toolkit->archs, arch);
    // --list-gpu-code leaves out `a` and `f`.
    return cuda_archs_have(toolkit->archs, (CudaArch){arch.number, 0}) &&
           cuda_arch_suffix_exists(arch) &&
           is_within(toolkit->version, suffix_lifetime(arch.suffix));
}

CudaArchs cuda_supported_archs(Arena *arena, const CudaSupport *toolkit)
{
    CudaArchs archs = {0};
    for (size_t i = 0; i < toolkit->archs.count; i++)
        if (!toolkit->archs.items[i].suffix)
            cuda_archs_add(arena, &archs, toolkit->archs.items[i]);
    for (size_t i = 0; !toolkit->archs.count && i < COUNT_OF(lifetimes); i++)
        if (is_within(toolkit->version, &lifetimes[i]))
            cuda_archs_add(arena, &archs, (CudaArch){lifetimes[i].number, 0});
    return archs;
}

const char *cuda_arch_releases(Arena *arena, CudaArch arch)
{
    Lifetime life;
    if (!find_lifetime(arch, &life))
        return NULL;
    if (!life.last.major)
        return str_format(arena, "CUDA %u.%u and later", life.first.major, life.first.minor);
    if (cuda_version_compare(life.first, life.last) == 0)
        return str_format(arena, "CUDA %u.%u", life.first.major, life.first.minor);
    return str_format(arena, "CUDA %u.%u to %u.%u", life.first.major, life.first.minor,
                      life.last.major, life.last.minor);
}
