// The first line is {"journal": VERSION}. Each later one is an event, with the fields of
// JournalEvent under their own names; those that are NULL, false or zero are left out.
#include "journal/journal.h"

#include "format/json_text.h"
#include "os/file.h"

#include <stddef.h>

typedef enum FieldType {
    FIELD_TEXT,
    FIELD_FLAG,
    FIELD_SECONDS,
    FIELD_BYTES,
    FIELD_COUNT,
} FieldType;

typedef struct Field {
    const char *name;
    FieldType type;
    size_t offset;
} Field;

#define FIELD(member, type_)                                                                       \
    {                                                                                              \
        .name = #member, .type = (type_), .offset = offsetof(JournalEvent, member)                 \
    }

static const Field FIELDS[] = {
    FIELD(kind, FIELD_TEXT),
    FIELD(unit, FIELD_TEXT),
    FIELD(arch, FIELD_TEXT),
    FIELD(variant, FIELD_TEXT),
    FIELD(outcome, FIELD_TEXT),
    FIELD(level, FIELD_TEXT),
    FIELD(reason, FIELD_TEXT),
    FIELD(note, FIELD_TEXT),
    FIELD(verdict, FIELD_TEXT),
    FIELD(why, FIELD_TEXT),
    FIELD(nested, FIELD_FLAG),
    FIELD(executed, FIELD_FLAG),
    FIELD(start, FIELD_SECONDS),
    FIELD(wall_seconds, FIELD_SECONDS),
    FIELD(cpu_seconds, FIELD_SECONDS),
    FIELD(saved_seconds, FIELD_SECONDS),
    FIELD(peak_memory, FIELD_BYTES),
    FIELD(cache_bytes, FIELD_BYTES),
    FIELD(attempts, FIELD_COUNT),
};

bool journal_start(const char *path, Error *error)
{
    Buffer line = {0};
    buffer_format(&line, "{\"journal\":%d}\n", JOURNAL_VERSION);
    bool started = file_write(path, buffer_bytes(&line), error);
    buffer_free(&line);
    return started;
}

// NULL for a field that is left out.
static json_t *encode_field(FieldType type, const void *place)
{
    switch (type) {
    case FIELD_TEXT:
        return *(const char *const *)place ? json_of_text(*(const char *const *)place) : NULL;
    case FIELD_FLAG:
        return *(const bool *)place ? json_true() : NULL;
    case FIELD_SECONDS:
        return *(const double *)place != 0 ? json_real(*(const double *)place) : NULL;
    case FIELD_BYTES:
        return *(const uint64_t *)place ? json_integer((json_int_t)(*(const uint64_t *)place))
                                        : NULL;
    case FIELD_COUNT:
        return *(const unsigned *)place ? json_integer(*(const unsigned *)place) : NULL;
    }
    return NULL;
}

void journal_encode(Buffer *lines, const JournalEvent *event)
{
    json_object_seed(1); // or jansson reads /dev/urandom, in every launcher
    json_t *object = json_object();
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        json_t *value = encode_field(FIELDS[i].type, (const char *)event + FIELDS[i].offset);
        if (value)
            json_object_set_new(object, FIELDS[i].name, value);
    }
    json_add_line(lines, object);
}

static void decode_field(FieldType type, const json_t *value, void *place)
{
    json_int_t whole = json_integer_value(value) > 0 ? json_integer_value(value) : 0;
    switch (type) {
    case FIELD_TEXT:
        *(const char **)place = json_string_value(value);
        break;
    case FIELD_FLAG:
        *(bool *)place = json_is_true(value);
        break;
    case FIELD_SECONDS:
        *(double *)place = json_number_value(value);
        break;
    case FIELD_BYTES:
        *(uint64_t *)place = (uint64_t)whole;
        break;
    case FIELD_COUNT:
        *(unsigned *)place = (unsigned)whole;
        break;
    }
}

static void visit_line(Bytes line, JournalVisitor *visit, void *context)
{
    json_t *object = json_loadb(line.data, line.size, 0, NULL);
    JournalEvent event = {0};
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
        decode_field(FIELDS[i].type, json_object_get(object, FIELDS[i].name),
                     (char *)&event + FIELDS[i].offset);
    if (!event.unit)
        event.unit = "";
    if (event.kind && event.outcome)
        visit(context, &event);
    json_decref(object);
}

static bool check_version(const char *path, Bytes first_line, Error *error)
{
    json_t *header = json_loadb(first_line.data, first_line.size, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(header, "journal"));
    json_decref(header);
    if (version == JOURNAL_VERSION)
        return true;
    error_set(error, "%s isn't a journal of this version of Archway", path);
    return error_hint(error, "build again to write a new one");
}

bool journal_read(const char *path, JournalVisitor *visit, void *context, Error *error)
{
    Buffer text = {0};
    bool valid = file_read(path, &text, error);
    Bytes rest = buffer_bytes(&text), line = bytes_of("");
    bytes_next_line(&rest, &line);
    valid = valid && check_version(path, line, error);
    while (valid && bytes_next_line(&rest, &line))
        visit_line(line, visit, context);
    buffer_free(&text);
    return valid;
}
