#include "manifest/starter.h"

#include "base/path.h"
#include "manifest/values.h"

#include <strings.h>

bool starter_is_asked(const Node *target)
{
    const Node *kind = target->type == NODE_MAP ? node_find(target, "kind") : NULL;
    return kind && strcasecmp(kind->text, "starter") == 0;
}

static bool check_keys(Loader *loader, const Node *map, const TargetEntry *entry)
{
    const Node *per = node_find(map, "per");
    if (per && !str_equal(per->text, "platform")) {
        manifest_error(loader->error, per->at, "a starter is always built per platform");
        return error_hint(loader->error, "remove \"per\"");
    }
    for (size_t i = 0; i < entry->rules.count; i++) {
        const Rule *rule = &entry->rules.items[i];
        if (rule->field == FIELD_SOURCES || rule->field == FIELD_NEEDS) {
            manifest_error(loader->error, rule->value.at, "a starter has no \"%s\"",
                           rule->field == FIELD_SOURCES ? "sources" : "needs");
            return error_hint(loader->error, "name the program that it runs with \"starts:\"");
        }
    }
    return true;
}

bool starter_read(Loader *loader, const Node *map, TargetEntry *entry)
{
    const Node *starts = node_find(map, "starts");
    if (!starter_is_asked(map)) {
        if (!starts)
            return true;
        manifest_error(loader->error, starts->at, "\"starts\" can't be set here");
        return error_hint(loader->error, "it belongs in a starter target");
    }
    entry->per_platform = true;
    if (starts)
        return check_keys(loader, map, entry) &&
               value_text(starts, "starts", &entry->starts, loader->error);
    manifest_error(loader->error, entry->name.at, "%s has no \"starts\"", entry->name.text);
    return error_hint(loader->error, "name the variants' program, as in \"starts: runner\"");
}

Rules starter_common_rules(Arena *arena, Rules common)
{
    Rules kept = {0};
    for (size_t i = 0; i < common.count; i++)
        if (common.items[i].field == FIELD_ENV)
            VEC_PUSH(arena, &kept, common.items[i]);
    return kept;
}

// Only the build tells what a nested target makes.
static bool may_make(Arena *arena, const Target *target, const char *file)
{
    const char *ending = str_concat(arena, "/", path_normalise(arena, file));
    return target->recipe || (target->kind == TARGET_PROGRAM &&
                              (str_ends(target->output, ending) ||
                               str_ends(target->output, str_concat(arena, ending, ".exe"))));
}

static bool check_starter(Loader *loader, const Variant *common, const Target *starter)
{
    StrList programs = {0};
    for (size_t i = 0; i < loader->manifest->variants.count; i++) {
        const Variant *variant = &loader->manifest->variants.items[i];
        if (variant->is_common || !str_equal(variant->platform, common->platform))
            continue;
        for (size_t j = 0; j < variant->targets.count; j++) {
            const Target *target = &variant->targets.items[j];
            if (may_make(loader->arena, target, starter->starts.text))
                return true;
            if (target->kind == TARGET_PROGRAM)
                strlist_push_unique(loader->arena, &programs, path_name(target->output));
        }
    }
    manifest_error(loader->error, starter->starts.at, "no variant for %s has a program \"%s\"",
                   common->platform, starter->starts.text);
    if (!programs.count)
        return error_hint(loader->error, "add one, or limit %s with \"only:\"", starter->name);
    strlist_push(loader->arena, &programs, NULL);
    return value_suggest(loader->arena, starter->starts.text, programs.items, loader->error);
}

bool starters_check(Loader *loader)
{
    for (size_t i = 0; i < loader->manifest->variants.count; i++) {
        const Variant *variant = &loader->manifest->variants.items[i];
        for (size_t j = 0; variant->is_common && j < variant->targets.count; j++)
            if (variant->targets.items[j].starts.text &&
                !check_starter(loader, variant, &variant->targets.items[j]))
                return false;
    }
    return true;
}
