#include "gpu/arch_sets.h"

enum {
    MOST_MEMBERS = 4
};

typedef struct NamedSet {
    const char *name;
    bool ptx;
    unsigned members[MOST_MEMBERS]; // none: they come from the toolkit or the machine
} NamedSet;

static const NamedSet named_sets[] = {
    {"all", true, {0}},
    {"all-major", true, {0}},
    {"native", false, {0}},
    {"kepler", true, {35}},
    {"kepler+tesla", false, {37}},
    {"maxwell", true, {50, 52}},
    {"maxwell+tegra", false, {53}},
    {"pascal", true, {60, 61}},
    {"volta", true, {70}},
    {"volta+tegra", false, {72}},
    {"turing", true, {75}},
    {"ampere", true, {80, 86}},
    {"ampere+tegra", false, {87}},
    {"ada", true, {89}},
    {"hopper", true, {90}},
    {"blackwell", true, {100, 103, 120, 121}},
    {"blackwell+tegra", false, {110, 101}}, // one GPU, renamed in CUDA 13
    {"rubin", true, {107}},
};

static const NamedSet *find_named(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(named_sets); i++)
        if (str_equal(named_sets[i].name, name))
            return &named_sets[i];
    return NULL;
}

bool arch_set_find(const char *name, ArchSet *set)
{
    const NamedSet *named = find_named(name);
    if (named)
        *set = (ArchSet){.name = named->name, .ptx = named->ptx};
    return named != NULL;
}

const char *arch_set_closest(Arena *arena, const char *word)
{
    const char **names = ARENA_ARRAY(arena, const char *, COUNT_OF(named_sets) + 1);
    for (size_t i = 0; i < COUNT_OF(named_sets); i++)
        names[i] = named_sets[i].name;
    return str_closest(word, names);
}

static CudaArchs first_of_each_major(Arena *arena, CudaArchs archs)
{
    CudaArchs firsts = {0};
    for (size_t i = 0; i < archs.count; i++)
        if (i == 0 || archs.items[i].number / 10 != archs.items[i - 1].number / 10)
            VEC_PUSH(arena, &firsts, archs.items[i]);
    return firsts;
}

static CudaArchs members_of(Arena *arena, const NamedSet *named, const CudaSupport *toolkit)
{
    if (str_equal(named->name, "all"))
        return cuda_supported_archs(arena, toolkit);
    if (str_equal(named->name, "all-major"))
        return first_of_each_major(arena, cuda_supported_archs(arena, toolkit));
    CudaArchs members = {0};
    if (str_equal(named->name, "native")) {
        for (size_t i = 0; i < toolkit->native.count; i++)
            cuda_archs_add(arena, &members, toolkit->native.items[i]);
        return members;
    }
    for (size_t i = 0; i < MOST_MEMBERS && named->members[i]; i++)
        if (cuda_supports(toolkit, (CudaArch){named->members[i], 0}))
            cuda_archs_add(arena, &members, (CudaArch){named->members[i], 0});
    if (!members.count)
        cuda_archs_add(arena, &members, (CudaArch){named->members[0], 0});
    return members;
}

bool arch_set_expand(Arena *arena, ArchSet set, const CudaSupport *toolkit, ArchList *list,
                     Error *error)
{
    CudaArchs members = members_of(arena, find_named(set.name), toolkit);
    if (!members.count) {
        if (str_equal(set.name, "native"))
            error_usage(error, "\"native\" means this machine's GPUs, and none was found");
        else
            error_usage(error, "the toolkit doesn't say what \"%s\" stands for", set.name);
        return error_hint(error, "list the architectures, as in \"archs: 80 90+PTX\"");
    }
    for (size_t i = 0; i < members.count; i++)
        arch_list_add(arena, list,
                      (CudaImage){CUDA_CUBIN, members.items[i], members.items[i], set.origin});
    // For `all`, nvcc takes the PTX of the newest major, not of the newest architecture.
    if (str_equal(set.name, "all"))
        members = first_of_each_major(arena, members);
    CudaArch highest = members.items[members.count - 1];
    if (set.ptx)
        arch_list_add(arena, list, (CudaImage){CUDA_PTX, highest, highest, set.origin});
    return true;
}
