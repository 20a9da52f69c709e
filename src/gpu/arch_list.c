#include "gpu/arch_list.h"

#include "gpu/arch_sets.h"

static int compare_images(const CudaImage *a, const CudaImage *b)
{
    int order = cuda_arch_compare(a->arch, b->arch);
    if (order == 0)
        order = (int)a->code - (int)b->code;
    return order ? order : cuda_arch_compare(a->source, b->source);
}

static bool has_image(const ArchList *list, CudaImage image)
{
    for (size_t i = 0; i < list->images.count; i++)
        if (compare_images(&list->images.items[i], &image) == 0)
            return true;
    return false;
}

void arch_list_add(Arena *arena, ArchList *list, CudaImage image)
{
    if (has_image(list, image))
        return;
    VEC_PUSH(arena, &list->images, image);
    CudaImage *images = list->images.items;
    size_t at = list->images.count - 1;
    for (; at && compare_images(&images[at - 1], &image) > 0; at--)
        images[at] = images[at - 1];
    images[at] = image;
}

static const char *code_text(Arena *arena, CudaCode code, CudaArch arch)
{
    static const char *const prefixes[] = {
        [CUDA_CUBIN] = "sm_", [CUDA_PTX] = "compute_", [CUDA_LTO] = "lto_"};
    return str_concat(arena, prefixes[code], cuda_arch_text(arena, arch));
}

static bool check_suffix(Arena *arena, CudaArch arch, Error *error)
{
    if (cuda_arch_suffix_exists(arch))
        return true;
    error_usage(error, "there is no sm_%s: \"a\" starts at 90, and \"f\" at 100",
                cuda_arch_text(arena, arch));
    return error_hint(error, "write %u", arch.number);
}

static bool can_make(CudaImage image)
{
    CudaArch from = image.source;
    if (image.code != CUDA_CUBIN || from.suffix == 'a')
        return cuda_arch_compare(from, image.arch) == 0;
    if (from.suffix == 'f' && from.number / 10 != image.arch.number / 10)
        return false;
    return from.number <= image.arch.number;
}

static bool check_image(Arena *arena, CudaImage image, Error *error)
{
    if (!check_suffix(arena, image.arch, error) || !check_suffix(arena, image.source, error))
        return false;
    if (can_make(image))
        return true;
    error_usage(error, "nvcc can't make %s from %s", code_text(arena, image.code, image.arch),
                code_text(arena, CUDA_PTX, image.source));
    return error_hint(error, "write %s alone", code_text(arena, image.code, image.arch));
}

// nvcc gives machine code for 100 and for 100f one name, and refuses the pair.
static bool clash(CudaImage plain, CudaImage family)
{
    return plain.code == CUDA_CUBIN && family.code == CUDA_CUBIN &&
           plain.arch.number == family.arch.number && !plain.arch.suffix && !plain.source.suffix &&
           family.arch.suffix != 'a' && (family.arch.suffix || family.source.suffix);
}

bool arch_list_check(Arena *arena, const ArchList *list, size_t *fault, Error *error)
{
    const CudaImage *images = list->images.items;
    for (size_t i = 0; i < list->images.count; i++) {
        *fault = images[i].origin;
        if (!check_image(arena, images[i], error))
            return false;
        unsigned number = images[i].arch.number;
        for (size_t j = i + 1; j < list->images.count && images[j].arch.number == number; j++) {
            if (!clash(images[i], images[j]))
                continue;
            if (images[j].origin > *fault)
                *fault = images[j].origin;
            error_usage(error, "nvcc can't build both sm_%u and sm_%uf", number, number);
            return error_hint(error, "keep %uf, which runs on every GPU of that family", number);
        }
    }
    return true;
}

static const char *describe_range(Arena *arena, const CudaSupport *toolkit, CudaArch arch)
{
    CudaArchs known = cuda_supported_archs(arena, toolkit);
    if (known.count && arch.number < known.items[0].number)
        return str_format(arena, " (it starts at sm_%u)", known.items[0].number);
    if (known.count && arch.number > known.items[known.count - 1].number)
        return str_format(arena, " (it ends at sm_%u)", known.items[known.count - 1].number);
    return "";
}

static const CudaSupport *newest_that_builds(CudaArch arch, const CudaSupport *toolkits,
                                             size_t count)
{
    const CudaSupport *newest = NULL;
    for (size_t i = 0; i < count; i++)
        if (cuda_supports(&toolkits[i], arch) &&
            (!newest || cuda_version_compare(toolkits[i].version, newest->version) > 0))
            newest = &toolkits[i];
    return newest;
}

// The shortest `cuda:` value that picks `wanted` among the installed toolkits.
static const char *request_for(Arena *arena, CudaVersion wanted, const CudaSupport *toolkit,
                               const CudaSupport *others, size_t other_count)
{
    for (size_t i = 0; i <= other_count; i++) {
        CudaVersion version = i < other_count ? others[i].version : toolkit->version;
        if (version.major == wanted.major && version.minor > wanted.minor)
            return str_format(arena, "%u.%u", wanted.major, wanted.minor);
    }
    return str_format(arena, "%u", wanted.major);
}

static bool refuse_arch(Arena *arena, CudaArch arch, const CudaSupport *toolkit,
                        const CudaSupport *others, size_t other_count, Error *error)
{
    const char *name = cuda_arch_text(arena, arch);
    error_usage(error, "CUDA %u.%u can't build sm_%s%s", toolkit->version.major,
                toolkit->version.minor, name, describe_range(arena, toolkit, arch));
    const CudaSupport *able = newest_that_builds(arch, others, other_count);
    if (able)
        return error_hint(error, "CUDA %u.%u can; set \"cuda: %s\" or remove %s",
                          able->version.major, able->version.minor,
                          request_for(arena, able->version, toolkit, others, other_count), name);
    const char *releases = cuda_arch_releases(arena, arch);
    if (releases)
        return error_hint(error, "%s can; install one and set \"cuda:\" to it, or remove %s",
                          releases, name);
    StrList known = {0};
    CudaArchs archs = cuda_supported_archs(arena, toolkit);
    for (size_t i = 0; i < archs.count; i++)
        strlist_push(arena, &known, cuda_arch_text(arena, archs.items[i]));
    return error_hint(error, "no known release can; this one builds %s",
                      strlist_join(arena, known, " "));
}

bool arch_list_expand(Arena *arena, const ArchList *list, const CudaSupport *toolkit,
                      const CudaSupport *others, size_t other_count, ArchList *expanded,
                      size_t *fault, Error *error)
{
    ArchList result = {0};
    for (size_t i = 0; i < list->images.count; i++)
        arch_list_add(arena, &result, list->images.items[i]);
    for (size_t i = 0; i < list->sets.count; i++) {
        *fault = list->sets.items[i].origin;
        if (!arch_set_expand(arena, list->sets.items[i], toolkit, &result, error))
            return false;
    }
    for (size_t i = 0; i < result.images.count; i++) {
        CudaImage image = result.images.items[i];
        CudaArch suspect = cuda_supports(toolkit, image.arch) ? image.source : image.arch;
        *fault = image.origin;
        if (!cuda_supports(toolkit, suspect))
            return refuse_arch(arena, suspect, toolkit, others, other_count, error);
    }
    *expanded = result;
    return arch_list_check(arena, expanded, fault, error);
}

bool arch_list_wants_native(const ArchList *list)
{
    for (size_t i = 0; i < list->sets.count; i++)
        if (str_equal(list->sets.items[i].name, "native"))
            return true;
    return false;
}

bool arch_list_has_ptx(const ArchList *list)
{
    for (size_t i = 0; i < list->images.count; i++)
        if (list->images.items[i].code == CUDA_PTX && !list->images.items[i].arch.suffix)
            return true;
    return false;
}

bool arch_list_has_lto(const ArchList *list)
{
    for (size_t i = 0; i < list->images.count; i++)
        if (list->images.items[i].code == CUDA_LTO)
            return true;
    return false;
}

StrList arch_list_compile_flags(Arena *arena, const ArchList *list)
{
    CudaArchs sources = {0};
    for (size_t i = 0; i < list->images.count; i++)
        cuda_archs_add(arena, &sources, list->images.items[i].source);
    StrList flags = {0};
    for (size_t i = 0; i < sources.count; i++) {
        StrList codes = {0};
        for (size_t j = 0; j < list->images.count; j++) {
            CudaImage image = list->images.items[j];
            if (cuda_arch_compare(image.source, sources.items[i]) == 0)
                strlist_push(arena, &codes, code_text(arena, image.code, image.arch));
        }
        const char *joined = strlist_join(arena, codes, ",");
        if (codes.count > 1)
            joined = str_format(arena, "[%s]", joined);
        strlist_push(arena, &flags,
                     str_format(arena, "--generate-code=arch=%s,code=%s",
                                code_text(arena, CUDA_PTX, sources.items[i]), joined));
    }
    return flags;
}

StrList arch_list_link_flags(Arena *arena, const ArchList *list)
{
    ArchList linked = {0};
    for (size_t i = 0; i < list->images.count; i++) {
        CudaImage image = list->images.items[i];
        if (image.code == CUDA_LTO)
            image.code = CUDA_CUBIN;
        arch_list_add(arena, &linked, image);
    }
    StrList flags = arch_list_compile_flags(arena, &linked);
    if (arch_list_has_lto(list))
        strlist_push(arena, &flags, "-dlto");
    return flags;
}

static const char *image_word(Arena *arena, const ArchList *list, CudaImage image)
{
    const char *name = cuda_arch_text(arena, image.arch);
    if (image.code == CUDA_LTO)
        return code_text(arena, CUDA_LTO, image.arch);
    if (cuda_arch_compare(image.arch, image.source) != 0)
        return str_format(arena, "%s(%s)", name, cuda_arch_text(arena, image.source));
    CudaImage partner = image;
    partner.code = image.code == CUDA_PTX ? CUDA_CUBIN : CUDA_PTX;
    if (has_image(list, partner))
        return str_concat(arena, name, "+PTX");
    return image.code == CUDA_PTX ? str_concat(arena, name, "-virtual") : name;
}

StrList arch_list_words(Arena *arena, const ArchList *list)
{
    StrList words = {0};
    for (size_t i = 0; i < list->images.count; i++)
        strlist_push_unique(arena, &words, image_word(arena, list, list->images.items[i]));
    return words;
}
