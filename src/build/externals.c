#include "build/externals.h"

#include "base/path.h"
#include "build/nested.h"
#include "package/sites.h"
#include "package/wheel_text.h"

static StrList build_sites(Arena *arena, const Nested *nested)
{
    StrList sites = sites_of_target(arena, nested->folder);
    for (size_t i = 0; !nested->context.target->recipe->isolation && i < nested->tools.count; i++) {
        const char *tool = nested->tools.items[i];
        if (str_starts(path_name(tool), "python"))
            strlist_extend(arena, &sites,
                           sites_of_prefix(arena, path_folder(arena, path_folder(arena, tool))));
    }
    return sites;
}

// NULL if it isn't installed there.
static const char *pin(Arena *arena, StrList sites, const char *wanted)
{
    const char *package = wheel_requirement_name(arena, wanted);
    for (size_t i = 0; i < sites.count; i++) {
        const char *info = site_find(arena, sites.items[i], package);
        if (info)
            return site_pin(arena, package, info);
    }
    return NULL;
}

static void add_target(Arena *arena, const Nested *nested, StrList *all)
{
    StrList sites = build_sites(arena, nested);
    bool names_torch = false;
    for (size_t i = 0; i < nested->external.count; i++) {
        const char *wanted = nested->external.items[i];
        const char *pinned = requirement_has_version(wanted) ? NULL : pin(arena, sites, wanted);
        strlist_push_unique(arena, all, pinned ? pinned : wanted);
        names_torch |= str_equal(wheel_requirement_name(arena, wanted), "torch");
    }
    const char *torch = names_torch ? NULL : pin(arena, sites, "torch");
    if (torch)
        strlist_push_unique(arena, all, torch);
}

StrList externals_describe(Arena *arena, const VariantPlan *variant)
{
    StrList all = {0};
    for (size_t i = 0; variant->targets && i < variant->variant->targets.count; i++)
        if (variant->targets[i].target->kind == TARGET_WHEEL)
            add_target(arena, variant->targets[i].nested, &all);
    return all;
}
