#include "settings/file.h"

#include "base/path.h"
#include "os/file.h"
#include "settings/table.h"

#include <string.h>
#include <yaml.h>

typedef struct SettingsFile {
    Arena *arena;
    const char *path;
    yaml_document_t document;
    StrList seen; // names
    Error *error;
} SettingsFile;

static bool fail_at(const SettingsFile *file, yaml_mark_t mark)
{
    return error_prefix(file->error, "%s:%zu:%zu", file->path, mark.line + 1, mark.column + 1);
}

static const char *scalar_text(const SettingsFile *file, const yaml_node_t *node)
{
    if (node->type != YAML_SCALAR_NODE)
        return NULL;
    return str_copy(file->arena, (const char *)node->data.scalar.value);
}

// The items with colons between them, or NULL if one isn't text or has a colon of its own.
static const char *sequence_text(SettingsFile *file, const yaml_node_t *node)
{
    StrList items = {0};
    for (const yaml_node_item_t *item = node->data.sequence.items.start;
         item < node->data.sequence.items.top; item++) {
        const char *text = scalar_text(file, yaml_document_get_node(&file->document, *item));
        if (!text || strchr(text, ':'))
            return NULL;
        strlist_push(file->arena, &items, text);
    }
    return strlist_join(file->arena, items, ":");
}

static bool read_value(SettingsFile *file, const Setting *setting, const yaml_node_t *node,
                       Settings *settings)
{
    bool listed = setting->is_list && node->type == YAML_SEQUENCE_NODE;
    const char *text = listed ? sequence_text(file, node) : scalar_text(file, node);
    if (!text)
        return error_usage(file->error, "expected %s", setting->expected);
    SettingValue value = {file->arena, text, path_folder(file->arena, file->path)};
    return setting_apply(setting, settings, value, file->error);
}

static bool read_pair(SettingsFile *file, const yaml_node_pair_t *pair, Settings *settings)
{
    const yaml_node_t *key = yaml_document_get_node(&file->document, pair->key);
    const yaml_node_t *value = yaml_document_get_node(&file->document, pair->value);
    const char *name = scalar_text(file, key);
    const Setting *setting = setting_find(name ? name : "", file->error);
    if (!setting)
        return fail_at(file, key->start_mark);
    if (strlist_has(file->seen, setting->name)) {
        error_usage(file->error, "\"%s\" is set twice", setting->name);
        return fail_at(file, key->start_mark);
    }
    strlist_push(file->arena, &file->seen, setting->name);
    if (read_value(file, setting, value, settings))
        return true;
    error_prefix(file->error, "%s", setting->name);
    return fail_at(file, value->start_mark);
}

static bool read_document(SettingsFile *file, Settings *settings)
{
    const yaml_node_t *root = yaml_document_get_root_node(&file->document);
    if (!root || (root->type == YAML_SCALAR_NODE && root->data.scalar.length == 0))
        return true;
    if (root->type != YAML_MAPPING_NODE) {
        error_usage(file->error, "expected lines such as \"cache_size: 50G\"");
        return fail_at(file, root->start_mark);
    }
    for (const yaml_node_pair_t *pair = root->data.mapping.pairs.start;
         pair < root->data.mapping.pairs.top; pair++)
        if (!read_pair(file, pair, settings))
            return false;
    return true;
}

static bool parse(SettingsFile *file, Bytes text, Settings *settings)
{
    yaml_parser_t parser;
    if (!yaml_parser_initialize(&parser))
        return error_set(file->error, "%s: out of memory", file->path);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.size);
    bool valid = yaml_parser_load(&parser, &file->document);
    if (valid) {
        valid = read_document(file, settings);
        yaml_document_delete(&file->document);
    } else {
        error_usage(file->error, "%s", parser.problem ? parser.problem : "this isn't YAML");
        fail_at(file, parser.problem_mark);
    }
    yaml_parser_delete(&parser);
    return valid;
}

bool settings_read_file(Arena *arena, Settings *settings, const char *path, Error *error)
{
    SettingsFile file = {.arena = arena, .path = path, .error = error};
    Buffer text = {0};
    bool valid = file_read(path, &text, error) && parse(&file, buffer_bytes(&text), settings);
    buffer_free(&text);
    return valid;
}
