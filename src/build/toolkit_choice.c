#include "build/toolkit_choice.h"

static const char *describe_others(Arena *arena, ToolkitCandidates candidates)
{
    StrList versions = {0}, remarks = {0};
    for (size_t i = 0; i < candidates.count; i++) {
        const ToolkitCandidate *other = &candidates.items[i];
        if (other->problem)
            strlist_push(
                arena, &remarks,
                str_format(arena, "; %s can't be used: %s", other->compiler, other->problem));
        else
            strlist_push_unique(
                arena, &versions,
                str_format(arena, "%u.%u", other->version.major, other->version.minor));
    }
    return str_format(arena, "%s%s%s", versions.count ? ", only " : "",
                      strlist_join(arena, versions, " and "), strlist_join(arena, remarks, ""));
}

void *toolkit_choose(Arena *arena, ToolkitCandidates candidates, const Variant *variant,
                     const char *vendor, const char *noun, const char **absence)
{
    bool any = variant->toolkit.major < 0;
    const ToolkitCandidate *best = NULL;
    for (size_t i = 0; i < candidates.count; i++) {
        const ToolkitCandidate *candidate = &candidates.items[i];
        if (!candidate->problem && manifest_accepts_toolkit(variant, candidate->version) &&
            (!best || (!any && cuda_version_compare(candidate->version, best->version) > 0)))
            best = candidate;
    }
    if (best)
        return best->toolkit;
    *absence = str_format(arena, "no %s%s%s %s was found%s", vendor, any ? "" : " ",
                          any ? "" : variant->toolkit.written.text, noun,
                          describe_others(arena, candidates));
    return NULL;
}
