#include "manifest/promises.h"

#include "base/path.h"
#include "manifest/glob.h"
#include "manifest/values.h"

#include <string.h>

bool promises_read_glibc(Loader *loader, const Node *node, Rule rule, Rules *rules)
{
    rule.field = FIELD_GLIBC;
    if (!value_text(node, "glibc", &rule.value, loader->error))
        return false;
    const char *minor = str_after(rule.value.text, "2.");
    size_t digits = minor ? strspn(minor, "0123456789") : 0;
    if (!str_equal(rule.value.text, "any") && (digits == 0 || digits > 3 || minor[digits])) {
        manifest_error(loader->error, rule.value.at, "\"%s\" is not a glibc release",
                       rule.value.text);
        return error_hint(loader->error,
                          "write the oldest that must work, such as 2.28, or \"any\"");
    }
    VEC_PUSH(loader->arena, rules, rule);
    return true;
}

// An entry becomes two rules: its pattern, then its list as one word.
bool promises_read_source_archs(Loader *loader, const Node *map, Rule rule, Rules *rules)
{
    if (map->type != NODE_MAP && !node_is_null(map)) {
        manifest_error(loader->error, map->at, "\"source_archs\" takes patterns and their lists");
        return error_hint(loader->error, "write it like {\"src/hopper/*.cu\": 90a}");
    }
    rule.field = FIELD_SOURCE_ARCHS;
    for (size_t i = 0; i < map->items.count; i += 2) {
        const Node *key = map->items.items[i], *value = map->items.items[i + 1];
        Words words = {0};
        if (!value_words(loader->arena, value, key->text, SPLIT_SPACES, &words, loader->error) ||
            !loader_spend(loader, words.count, value->at))
            return false;
        if (!words.count) {
            manifest_error(loader->error, key->at, "\"%s\" has no architectures", key->text);
            return error_hint(loader->error, "to leave sources out, list them in \"exclude:\"");
        }
        StrList texts = {0};
        for (size_t k = 0; k < words.count; k++)
            strlist_push(loader->arena, &texts, words.items[k].text);
        rule.value = (Word){key->text, key->at};
        VEC_PUSH(loader->arena, rules, rule);
        rule.value = (Word){strlist_join(loader->arena, texts, " "), words.items[0].at};
        VEC_PUSH(loader->arena, rules, rule);
    }
    return true;
}

// As in `exclude:`, a pattern with no slash is a name at any depth.
static bool read_pattern(Loader *loader, SourceArchs *entry)
{
    Error cause;
    if (!glob_alternatives(loader->arena, entry->pattern.text, &entry->alternatives, &cause))
        return manifest_error(loader->error, entry->pattern.at, "%s", cause.message);
    for (size_t i = 0; i < entry->alternatives.count; i++) {
        const char *written = entry->alternatives.items[i];
        entry->alternatives.items[i] = str_concat(loader->arena, strchr(written, '/') ? "" : "**/",
                                                  path_normalise(loader->arena, written));
    }
    return true;
}

static bool read_list(Loader *loader, const Variant *variant, SourceArchs *entry)
{
    Arena *arena = loader->arena;
    size_t fault = 0;
    Error cause;
    bool sound = variant->backend == BACKEND_ROCM
                     ? amd_list_parse(arena, entry->list.text, &entry->amd_archs, &fault, &cause)
                     : arch_list_parse(arena, &entry->archs, entry->list.text, 0, &fault, &cause) &&
                           arch_list_check(arena, &entry->archs, &fault, &cause);
    if (sound && (entry->archs.images.count || entry->archs.sets.count ||
                  entry->amd_archs.entries.count || entry->amd_archs.native))
        return true;
    return manifest_error(loader->error, entry->list.at, "%s: %s", variant->name,
                          sound ? "the list names no architecture" : cause.message);
}

bool promises_apply(Loader *loader, const Variant *variant, Rules rules, Target *target)
{
    bool gpu = variant->backend == BACKEND_CUDA || variant->backend == BACKEND_ROCM;
    for (size_t i = 0; i < rules.count; i++) {
        Word word = rules.items[i].value;
        if (rules.items[i].field == FIELD_GLIBC)
            target->glibc = str_equal(word.text, "any") ? (Word){0} : word;
        if (rules.items[i].field != FIELD_SOURCE_ARCHS || !gpu)
            continue;
        SourceArchs entry = {.pattern = word, .list = rules.items[++i].value};
        if (!read_pattern(loader, &entry) || !read_list(loader, variant, &entry))
            return false;
        VEC_PUSH(loader->arena, &target->source_archs, entry);
    }
    return true;
}

bool source_archs_match(const SourceArchs *entry, const char *path)
{
    for (size_t i = 0; i < entry->alternatives.count; i++)
        if (glob_covers(entry->alternatives.items[i], path))
            return true;
    return false;
}
