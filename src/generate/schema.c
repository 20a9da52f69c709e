#include "generate/schema.h"

#include "generate/schema_keys.h"
#include "manifest/keys.h"

#include <string.h>

// An editor reads 12 and true as other types than text, and the parser doesn't.
#define SCALARS "'string', 'number', 'boolean'"
#define TEXT "{'$ref': '#/definitions/text'}"
#define WORDS "{'$ref': '#/definitions/words'}"

static const char *const SHAPES[][2] = {
    {"text", "{'type': [" SCALARS "], 'minLength': 1}"},
    {"switch", "{'anyOf': [{'type': 'boolean'}, {'enum': [0, 1]}, {'type': 'string', 'pattern': "
               "'^([Tt]rue|TRUE|[Ff]alse|FALSE|[Yy]es|YES|[Nn]o|NO|[Oo]n|ON|[Oo]ff|OFF|0|1)$'}]}"},
    {"words", "{'type': [" SCALARS ", 'null', 'array'], 'items': " WORDS "}"},
    {"assignments", "{'type': ['string', 'null', 'array', 'object'], 'items': " WORDS ", "
                    "'additionalProperties': {'type': [" SCALARS ", 'null']}}"},
    {"lists", "{'type': ['object', 'null'], 'additionalProperties': " WORDS "}"},
    {"outputs", "{'items': {'$ref': '#/definitions/outputs'}, 'additionalProperties': " TEXT "}"},
    {"kind", "{'enum': ['program', 'shared', 'static', 'command', 'cmake', 'wheel', 'starter']}"},
    {"per", "{'enum': ['variant', 'platform']}"},
    {"installer", "{'enum': ['pip', 'uv']}"},
    {"name", "{'pattern': '^[^.-]', 'not': {'pattern': '[ -*,/:-@\\\\[-^`{-~]'}}"},
};

static const char STARTER_RULE[] = "{'if': {'properties': {'kind': {'const': 'starter'}}},"
                                   " 'then': {'required': ['starts']},"
                                   " 'else': {'properties': {'starts': false}}}";

static const struct {
    Owner owner;
    const char *name, *kinds;
} OWNERS[] = {
    {OWNER_PROJECT, "project", NULL},
    {OWNER_VARIANT, "variant", NULL},
    {OWNER_TARGET, "compiled", "['program', 'shared', 'static', 'starter']"},
    {OWNER_COMMAND, "command", "['command']"},
    {OWNER_CMAKE, "cmake", "['cmake']"},
    {OWNER_WHEEL, "wheel", "['wheel']"},
};

typedef struct Schema {
    Arena *arena;
    json_t *definitions;
} Schema;

static json_t *parse(const Schema *schema, const char *single_quoted)
{
    return json_loads(str_replace(schema->arena, single_quoted, "'", "\""), JSON_DECODE_ANY, NULL);
}

static json_t *refer(const Schema *schema, const char *name)
{
    return json_pack("{s:s}", "$ref", str_concat(schema->arena, "#/definitions/", name));
}

static json_t *closed_mapping(json_t *properties)
{
    return json_pack("{s:[ss], s:o, s:b}", "type", "object", "null", "properties", properties,
                     "additionalProperties", false);
}

// In this draft a $ref hides what stands beside it, so the shape goes in an allOf.
static json_t *described(const Schema *schema, const SchemaKey *key, json_t *shape, bool example)
{
    json_t *property = json_pack("{s:s, s:[o]}", "description", key->description, "allOf", shape);
    if (example && key->example)
        json_object_set_new(property, "examples", json_pack("[o]", parse(schema, key->example)));
    return property;
}

// `bundle:` and its like, whose keys are the same wherever they stand.
static json_t *fixed_block(const Schema *schema, const char *name)
{
    json_t *properties = json_object();
    const char *prefix = str_concat(schema->arena, name, ".");
    for (const SchemaKey *key = SCHEMA_KEYS; key->name; key++)
        if (str_starts(key->name, prefix))
            json_object_set_new(properties, key->name + strlen(prefix),
                                described(schema, key, refer(schema, key->shape), true));
    json_object_set_new(schema->definitions, name, closed_mapping(properties));
    return refer(schema, name);
}

static json_t *block(const Schema *schema, Owner owner, Place place);

static json_t *named_entries(const Schema *schema, json_t *entry)
{
    return json_pack("{s:s, s:i, s:o, s:o}", "type", "object", "minProperties", 1, "propertyNames",
                     refer(schema, "name"), "additionalProperties", entry);
}

static json_t *target(const Schema *schema)
{
    json_t *cases = json_pack("[o]", parse(schema, STARTER_RULE));
    for (size_t i = 0; i < COUNT_OF(OWNERS); i++)
        if (OWNERS[i].kinds)
            json_array_append_new(cases, json_pack("{s:{s:[s], s:{s:{s:o}}}, s:o}", "if",
                                                   "required", "kind", "properties", "kind", "enum",
                                                   parse(schema, OWNERS[i].kinds), "then",
                                                   block(schema, OWNERS[i].owner, PLACE_TOP)));
    return json_pack("{s:s, s:[s], s:{s:o}, s:o}", "type", "object", "required", "kind",
                     "properties", "kind", refer(schema, "kind"), "allOf", cases);
}

// The blocks nest as in manifest/rules.c.
static json_t *shape_of(const Schema *schema, const SchemaKey *key, Field field, Owner owner,
                        Place place)
{
    Place narrower = place == PLACE_TOP ? PLACE_BRANCH : place;
    if (field == FIELD_WHEN)
        return json_pack("{s:[ss], s:o}", "type", "object", "null", "additionalProperties",
                         block(schema, owner, narrower));
    if (field == FIELD_BACKEND && owner == OWNER_VARIANT)
        return json_pack("{s:{s:s}, s:o, s:o}", "if", "type", "object", "then",
                         block(schema, owner, PLACE_DEVICE), "else", refer(schema, key->shape));
    if (field == FIELD_BACKEND)
        return block(schema, owner, str_equal(key->name, "cpu") ? narrower : PLACE_DEVICE);
    if (field == FIELD_LANGUAGE || field == FIELD_PRIVATE)
        return block(schema, owner, field == FIELD_LANGUAGE ? PLACE_LANGUAGE : PLACE_PRIVATE);
    if (str_equal(key->name, "variants"))
        return named_entries(schema, block(schema, OWNER_VARIANT, PLACE_TOP));
    if (str_equal(key->name, "targets"))
        return named_entries(schema, target(schema));
    return key->shape ? refer(schema, key->shape) : fixed_block(schema, key->name);
}

// A key that SCHEMA_KEYS lacks is left out, for the tests to find.
static void add_properties(const Schema *schema, Owner owner, Place place, json_t *properties)
{
    KeyUses uses = keys_standing(schema->arena, owner, place);
    for (size_t i = 0; i < uses.count; i++) {
        Field field = uses.items[i].field;
        bool example = field != FIELD_TOOLKIT && (field != FIELD_BACKEND || owner == OWNER_VARIANT);
        for (const SchemaKey *key = SCHEMA_KEYS; key->name; key++)
            if (str_equal(key->name, uses.items[i].name))
                json_object_set_new(
                    properties, key->name,
                    described(schema, key, shape_of(schema, key, field, owner, place), example));
    }
}

static json_t *block(const Schema *schema, Owner owner, Place place)
{
    static const char *const PLACES[] = {[PLACE_TOP] = "",
                                         [PLACE_BRANCH] = "-when",
                                         [PLACE_DEVICE] = "-gpu",
                                         [PLACE_LANGUAGE] = "-language",
                                         [PLACE_PRIVATE] = "-private"};
    size_t index = 0;
    while (index + 1 < COUNT_OF(OWNERS) && OWNERS[index].owner != owner)
        index++;
    const char *name = str_concat(schema->arena, OWNERS[index].name, PLACES[place]);
    if (!json_object_get(schema->definitions, name)) {
        // It is entered first, since a block can hold its own kind.
        json_t *properties = json_object();
        json_object_set_new(schema->definitions, name, closed_mapping(properties));
        add_properties(schema, owner, place, properties);
    }
    return refer(schema, name);
}

json_t *schema_new(Arena *arena)
{
    Schema schema = {arena, json_object()};
    for (size_t i = 0; i < COUNT_OF(SHAPES); i++)
        json_object_set_new(schema.definitions, SHAPES[i][0], parse(&schema, SHAPES[i][1]));
    json_t *root =
        parse(&schema, "{'$schema': 'http://json-schema.org/draft-07/schema#',"
                       " 'title': '" MANIFEST_NAME ", as of Archway " ARCHWAY_VERSION "',"
                       " 'type': 'object', 'required': ['targets'], 'properties': {},"
                       " 'patternProperties': {'^x-': {}},"
                       " 'additionalProperties': false}");
    add_properties(&schema, OWNER_PROJECT, PLACE_TOP, json_object_get(root, "properties"));
    json_object_set_new(root, "definitions", schema.definitions);
    return root;
}
