// docs/formats.md describes the file.
#include "journal/journal.h"

#include "format/json_text.h"
#include "os/clock.h"
#include "os/file.h"

#include <stddef.h>

typedef enum FieldType {
    FIELD_TEXT,
    FIELD_FLAG,
    FIELD_SECONDS,
    FIELD_WHOLE,
    FIELD_COUNT,
    FIELD_IDS,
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
    FIELD(message, FIELD_TEXT),
    FIELD(nested, FIELD_FLAG),
    FIELD(executed, FIELD_FLAG),
    FIELD(remote, FIELD_FLAG),
    FIELD(hosting, FIELD_FLAG),
    FIELD(start, FIELD_SECONDS),
    FIELD(wall_seconds, FIELD_SECONDS),
    FIELD(cpu_seconds, FIELD_SECONDS),
    FIELD(parts_seconds, FIELD_SECONDS),
    FIELD(saved_seconds, FIELD_SECONDS),
    FIELD(peak_memory, FIELD_WHOLE),
    FIELD(cache_bytes, FIELD_WHOLE),
    FIELD(output_bytes, FIELD_WHOLE),
    FIELD(attempts, FIELD_COUNT),
    FIELD(id, FIELD_WHOLE),
    FIELD(root, FIELD_WHOLE),
    FIELD(host, FIELD_WHOLE),
    FIELD(needs, FIELD_IDS),
    FIELD(queued_seconds, FIELD_SECONDS),
    FIELD(lost_seconds, FIELD_SECONDS),
    FIELD(cores, FIELD_COUNT),
    FIELD(claimed_memory, FIELD_WHOLE),
    FIELD(budget_cores, FIELD_COUNT),
    FIELD(budget_memory, FIELD_WHOLE),
};

bool journal_start(const char *path, Error *error)
{
    Buffer line = {0};
    buffer_format(&line, "{\"journal\":%d,\"start\":%.6f,\"time\":%.6f}\n", JOURNAL_VERSION,
                  clock_seconds(), (double)clock_wall_ns() / 1e9);
    bool started = file_write(path, buffer_bytes(&line), error);
    buffer_free(&line);
    return started;
}

void journal_finish(const char *path, const char *command, StrList folders)
{
    Buffer line = {0};
    json_add_line(&line, json_pack("{sfsoso}", "end", clock_seconds(), "command",
                                   json_of_text(command), "folders", json_of_texts(folders)));
    file_append(path, buffer_bytes(&line), NULL);
    buffer_free(&line);
}

static json_t *encode_ids(JournalIds ids)
{
    json_t *array = ids.count ? json_array() : NULL;
    for (size_t i = 0; i < ids.count; i++)
        json_array_append_new(array, json_integer((json_int_t)ids.items[i]));
    return array;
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
    case FIELD_WHOLE:
        return *(const uint64_t *)place ? json_integer((json_int_t)(*(const uint64_t *)place))
                                        : NULL;
    case FIELD_COUNT:
        return *(const unsigned *)place ? json_integer(*(const unsigned *)place) : NULL;
    case FIELD_IDS:
        return encode_ids(*(const JournalIds *)place);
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
            json_object_set_new_nocheck(object, FIELDS[i].name, value);
    }
    json_add_line(lines, object);
}

static uint64_t decode_whole(const json_t *value)
{
    return json_integer_value(value) > 0 ? (uint64_t)json_integer_value(value) : 0;
}

static void decode_field(Arena *arena, FieldType type, const json_t *value, void *place)
{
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
    case FIELD_WHOLE:
        *(uint64_t *)place = decode_whole(value);
        break;
    case FIELD_COUNT:
        *(unsigned *)place = (unsigned)decode_whole(value);
        break;
    case FIELD_IDS:
        for (size_t i = 0; i < json_array_size(value); i++)
            VEC_PUSH(arena, (JournalIds *)place, decode_whole(json_array_get(value, i)));
        break;
    }
}

static void decode_end(Arena *arena, const json_t *object, JournalRun *run)
{
    const char *command = json_string_value(json_object_get(object, "command"));
    const json_t *folders = json_object_get(object, "folders");
    run->end = json_number_value(json_object_get(object, "end"));
    run->command = command ? str_copy(arena, command) : NULL;
    for (size_t i = 0; i < json_array_size(folders); i++) {
        const char *folder = json_string_value(json_array_get(folders, i));
        if (folder)
            strlist_push(arena, &run->folders, str_copy(arena, folder));
    }
}

bool journal_parse(Arena *arena, Bytes text, JournalRun *run, JournalVisitor *visit, void *context)
{
    Bytes line = bytes_of("");
    bytes_next_line(&text, &line);
    json_t *header = json_loadb(line.data, line.size, 0, NULL);
    bool valid = json_integer_value(json_object_get(header, "journal")) == JOURNAL_VERSION;
    *run = (JournalRun){.start = json_number_value(json_object_get(header, "start")),
                        .time = json_number_value(json_object_get(header, "time"))};
    json_decref(header);
    while (valid && bytes_next_line(&text, &line)) {
        json_t *object = json_loadb(line.data, line.size, 0, NULL);
        JournalEvent event = {0};
        for (size_t i = 0; i < COUNT_OF(FIELDS); i++)
            decode_field(arena, FIELDS[i].type, json_object_get(object, FIELDS[i].name),
                         (char *)&event + FIELDS[i].offset);
        if (!event.unit)
            event.unit = "";
        if (event.kind && event.outcome)
            visit(context, &event);
        else if (json_object_get(object, "end"))
            decode_end(arena, object, run);
        json_decref(object);
    }
    return valid;
}

bool journal_read_run(Arena *arena, const char *path, JournalRun *run, JournalVisitor *visit,
                      void *context, Error *error)
{
    Buffer text = {0};
    bool valid = file_read(path, &text, error);
    if (valid && !journal_parse(arena, buffer_bytes(&text), run, visit, context)) {
        error_set(error, "%s isn't a journal of this version of Archway", path);
        valid = error_hint(error, "build again to write a new one");
    }
    buffer_free(&text);
    return valid;
}

bool journal_read(const char *path, JournalVisitor *visit, void *context, Error *error)
{
    Arena arena = {0};
    bool valid = journal_read_run(&arena, path, &(JournalRun){0}, visit, context, error);
    arena_free(&arena);
    return valid;
}

typedef struct Adoption {
    Buffer lines;
    uint64_t host;
} Adoption;

static void adopt_event(void *context, const JournalEvent *event)
{
    Adoption *adoption = context;
    JournalEvent adopted = *event;
    adopted.host = event->host ? event->host : adoption->host;
    journal_encode(&adoption->lines, &adopted);
}

void journal_adopt(const char *outer, const char *inner, uint64_t host)
{
    Adoption adoption = {.host = host};
    journal_read(inner, adopt_event, &adoption, NULL);
    if (adoption.lines.size)
        file_append(outer, buffer_bytes(&adoption.lines), NULL);
    buffer_free(&adoption.lines);
}
