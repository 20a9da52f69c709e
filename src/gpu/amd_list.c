#include "gpu/amd_list.h"

#include <string.h>
#include <strings.h>

static const char SEPARATORS[] = " \t\r\n,;\"'";

// "90a:xnack+" for "gfx90a:xnack+", and a pasted flag.
static const char *target_in(Arena *arena, const char *word)
{
    const char *value = str_after(word, "--offload-arch=");
    word = value ? value : word;
    const char *prefixed = str_concat(arena, "gfx", word);
    AmdTarget target;
    const char *processor = str_slice(arena, prefixed, strcspn(prefixed, ":"));
    bool known =
        amd_target_parse(arena, processor, &target, NULL) && amd_processor_find(target.processor);
    return known ? prefixed : word;
}

// One bundle can't both state and omit a feature for one processor.
static bool check_beside(Arena *arena, const AmdList *list, AmdTarget target, Error *error)
{
    for (size_t i = 0; i < list->entries.count; i++) {
        AmdTarget other = list->entries.items[i].target;
        bool xnack = (other.xnack == AMD_ANY) != (target.xnack == AMD_ANY);
        bool sramecc = (other.sramecc == AMD_ANY) != (target.sramecc == AMD_ANY);
        if (!str_equal(other.processor, target.processor) || (!xnack && !sramecc))
            continue;
        const char *feature = xnack ? "xnack" : "sramecc";
        error_usage(error, "clang can't build both %s and %s", amd_target_text(arena, other),
                    amd_target_text(arena, target));
        return error_hint(error, "give every %s an %s setting, or none: that runs in both modes",
                          target.processor, feature);
    }
    return true;
}

bool amd_list_parse(Arena *arena, const char *text, AmdList *list, size_t *fault, Error *error)
{
    for (size_t at = strspn(text, SEPARATORS); text[at]; at += strspn(text + at, SEPARATORS)) {
        const char *word =
            target_in(arena, str_slice(arena, text + at, strcspn(text + at, SEPARATORS)));
        AmdEntry entry = {.origin = at};
        *fault = at;
        if (strcasecmp(word, "native") == 0) {
            list->native = true;
            list->native_origin = at;
        } else if (amd_target_parse(arena, word, &entry.target, error) &&
                   check_beside(arena, list, entry.target, error)) {
            VEC_PUSH(arena, &list->entries, entry);
        } else {
            return false;
        }
        at += strcspn(text + at, SEPARATORS);
    }
    return true;
}

static bool name_able(const char *processor, const AmdSupport *toolchain, const AmdSupport *able,
                      Error *error)
{
    if (cuda_version_compare(able->version, toolchain->version) != 0)
        return error_hint(error, "%s can; set \"rocm: %u.%u\" or remove %s", able->name,
                          able->version.major, able->version.minor, processor);
    return error_hint(error, "%s can; put %s first in ARCHWAY_TOOLCHAINS or remove %s", able->name,
                      able->root, processor);
}

static bool refuse_processor(Arena *arena, const char *processor, const AmdSupport *toolchain,
                             const AmdSupport *others, size_t other_count, Error *error)
{
    error_usage(error, "%s can't build %s: %s", toolchain->name, processor,
                strlist_has(toolchain->known, processor) ? "it has no device library for it"
                                                         : "its clang doesn't know it");
    for (size_t i = 0; i < other_count; i++)
        if (strlist_has(others[i].processors, processor))
            return name_able(processor, toolchain, &others[i], error);
    if (amd_processor_find(processor))
        return error_hint(error, "install a ROCm release that has it, or remove %s", processor);
    return error_hint(error, "this one builds %s", strlist_join(arena, toolchain->processors, " "));
}

// A GPU that the list names already, with features or without, isn't added again.
static bool add_native(Arena *arena, const AmdSupport *toolchain, AmdList *list, Error *error)
{
    if (!toolchain->native.count) {
        error_usage(error, "\"native\" finds no AMD GPU in this machine");
        return error_hint(error, "list the targets, as in \"archs: gfx90a gfx1100\"");
    }
    for (size_t n = 0; n < toolchain->native.count; n++) {
        AmdTarget gpu = toolchain->native.items[n];
        bool named = false;
        for (size_t i = 0; i < list->entries.count; i++)
            named |= str_equal(list->entries.items[i].target.processor, gpu.processor);
        if (!named)
            VEC_PUSH(arena, &list->entries, (AmdEntry){gpu, list->native_origin});
    }
    return true;
}

bool amd_list_expand(Arena *arena, const AmdList *list, const AmdSupport *toolchain,
                     const AmdSupport *others, size_t other_count, AmdTargets *targets,
                     size_t *fault, Error *error)
{
    AmdList all = {.native_origin = list->native_origin};
    for (size_t i = 0; i < list->entries.count; i++)
        VEC_PUSH(arena, &all.entries, list->entries.items[i]);
    *fault = list->native_origin;
    if (list->native && !add_native(arena, toolchain, &all, error))
        return false;
    *targets = (AmdTargets){0};
    for (size_t i = 0; i < all.entries.count; i++) {
        AmdEntry entry = all.entries.items[i];
        *fault = entry.origin;
        if (!strlist_has(toolchain->processors, entry.target.processor))
            return refuse_processor(arena, entry.target.processor, toolchain, others, other_count,
                                    error);
        amd_targets_add(arena, targets, entry.target);
    }
    return true;
}

StrList amd_list_words(Arena *arena, AmdTargets targets)
{
    StrList words = {0};
    for (size_t i = 0; i < targets.count; i++)
        strlist_push(arena, &words, amd_target_text(arena, targets.items[i]));
    return words;
}

StrList amd_list_flags(Arena *arena, AmdTargets targets)
{
    StrList flags = amd_list_words(arena, targets);
    for (size_t i = 0; i < flags.count; i++)
        flags.items[i] = str_concat(arena, "--offload-arch=", flags.items[i]);
    return flags;
}

bool amd_list_has_generic(AmdTargets targets)
{
    for (size_t i = 0; i < targets.count; i++)
        if (amd_processor_is_generic(targets.items[i].processor))
            return true;
    return false;
}
