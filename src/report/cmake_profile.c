#include "report/cmake_profile.h"

#include <jansson.h>
#include <string.h>

enum {
    MOST_DEPTH = 1024, // CMake's own limit on recursion is 1000
    LONGEST_ARGUMENTS = 120
};
static const double SHORTEST_CALL = 0.001;

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static double time_of(const json_t *event)
{
    double seconds = json_number_value(json_object_get(event, "ts")) / 1e6;
    return seconds > 0 && seconds < 1e10 ? seconds : 0;
}

static void add_call(Arena *arena, const json_t *begin, double end, size_t depth, CmakeCalls *calls)
{
    if (end - time_of(begin) < SHORTEST_CALL)
        return;
    const json_t *details = json_object_get(begin, "args");
    CmakeCall call = {.name = str_copy(arena, text_at(begin, "name")),
                      .arguments =
                          str_shorten(arena, text_at(details, "functionArgs"), LONGEST_ARGUMENTS),
                      .location = str_copy(arena, text_at(details, "location")),
                      .start = time_of(begin),
                      .end = end,
                      .depth = (unsigned)depth};
    VEC_PUSH(arena, calls, call);
}

static void skip(Bytes *text, const char *characters)
{
    for (; text->size && *text->data && strchr(characters, *text->data); text->size--)
        text->data++;
}

// A profile can have hundreds of megabytes, so its array is read an element at a time.
bool cmake_profile_parse(Arena *arena, Bytes text, CmakeCalls *calls)
{
    skip(&text, " \t\r\n");
    if (!text.size || *text.data != '[')
        return false;
    json_t *open[MOST_DEPTH];
    size_t depth = 0, events = 0;
    for (;; events++) {
        skip(&text, "[, \t\r\n");
        json_error_t place;
        json_t *event = json_loadb(text.data, text.size, JSON_DISABLE_EOF_CHECK, &place);
        const char *phase = text_at(event, "ph");
        if (str_equal(phase, "B") && depth < MOST_DEPTH) {
            open[depth++] = json_incref(event);
        } else if (str_equal(phase, "E") && depth) {
            depth--;
            add_call(arena, open[depth], time_of(event), depth, calls);
            json_decref(open[depth]);
        }
        bool is_event = *phase;
        json_decref(event);
        if (!is_event)
            break;
        text = (Bytes){text.data + place.position, text.size - (size_t)place.position};
    }
    while (depth)
        json_decref(open[--depth]);
    return events > 0;
}
