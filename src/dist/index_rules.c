#include "dist/index_rules.h"

#include "format/json_text.h"

static void put_links(json_t *object, const char *name, BundleLinks links)
{
    json_t *by_library = links.count ? json_object() : NULL;
    for (size_t i = 0; i < links.count; i++) {
        const char *library = links.items[i].library;
        if (!json_object_get(by_library, library))
            json_object_set_new(by_library, library, json_array());
        json_array_append_new(json_object_get(by_library, library),
                              json_of_text(links.items[i].item));
    }
    json_object_set_new(object, name, by_library);
}

json_t *index_rules_encode(const BundleRules *rules)
{
    json_t *object = json_object();
    json_put_texts(object, "include", rules->include);
    json_put_texts(object, "exclude", rules->exclude);
    put_links(object, "opens", rules->opens);
    put_links(object, "data", rules->data);
    json_put_texts(object, "search", rules->search);
    json_put_texts(object, "run_path", rules->run_path);
    if (rules->strip)
        json_object_set_new(object, "strip", json_true());
    if (json_object_size(object))
        return object;
    json_decref(object);
    return NULL;
}

static bool get_links(Arena *arena, json_t *object, const char *name, BundleLinks *links)
{
    json_t *by_library = json_object_get(object, name);
    for (void *at = json_object_iter(by_library); at; at = json_object_iter_next(by_library, at)) {
        const char *library = str_copy(arena, json_object_iter_key(at));
        StrList items = {0};
        if (!json_get_texts(arena, by_library, library, &items))
            return false;
        for (size_t i = 0; i < items.count; i++)
            VEC_PUSH(arena, links, (BundleLink){library, items.items[i]});
    }
    return !by_library || json_is_object(by_library);
}

bool index_rules_decode(Arena *arena, json_t *object, BundleRules *rules)
{
    rules->strip = json_is_true(json_object_get(object, "strip"));
    return (!object || json_is_object(object)) &&
           json_get_texts(arena, object, "include", &rules->include) &&
           json_get_texts(arena, object, "exclude", &rules->exclude) &&
           get_links(arena, object, "opens", &rules->opens) &&
           get_links(arena, object, "data", &rules->data) &&
           json_get_texts(arena, object, "search", &rules->search) &&
           json_get_texts(arena, object, "run_path", &rules->run_path);
}

const char *index_rules_text(Arena *arena, const BundleRules *rules)
{
    Buffer text = {0};
    json_add_line(&text, index_rules_encode(rules));
    return buffer_finish(&text, arena);
}
