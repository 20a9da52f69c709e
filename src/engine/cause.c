#include "engine/cause.h"

#include "store/key.h"
#include "store/key_fields.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_TEXT = 4096
};

const char *const CAUSE_NAMES[CAUSE_KIND_COUNT] = {
    [CAUSE_FIRST] = "first",
    [CAUSE_TOOL] = "tool",
    [CAUSE_ARCHITECTURE] = "architecture",
    [CAUSE_FLAG] = "flag",
    [CAUSE_VARIABLE] = "variable",
    [CAUSE_SETTING] = "setting",
    [CAUSE_ORDER] = "order",
    [CAUSE_FILE] = "file",
    [CAUSE_SHADOW] = "shadow",
    [CAUSE_APPEARED] = "appeared",
    [CAUSE_ADDED] = "added",
    [CAUSE_REMOVED] = "removed",
    [CAUSE_INPUT] = "input",
    [CAUSE_MOVED] = "moved",
    [CAUSE_OUTPUT_MISSING] = "output-missing",
    [CAUSE_OUTPUT_ALTERED] = "output-altered",
    [CAUSE_EVICTED] = "evicted",
    [CAUSE_FAILED] = "failed",
    [CAUSE_NOT_STORED] = "not-stored",
    [CAUSE_PASSED_THROUGH] = "passed-through",
    [CAUSE_ALWAYS] = "always",
    [CAUSE_TOUCHED] = "touched",
    [CAUSE_ASKED] = "asked",
    [CAUSE_FORGOTTEN] = "forgotten",
    [CAUSE_UNRECORDED] = "unrecorded",
};

static const char *shortened(Arena *arena, const char *text)
{
    if (!text || strlen(text) <= LONGEST_TEXT)
        return text;
    return str_concat(arena, str_shorten(arena, text, LONGEST_TEXT), "...");
}

void causes_add(Arena *arena, Causes *causes, Cause cause)
{
    cause.name = cause.name ? shortened(arena, cause.name) : "";
    cause.before = shortened(arena, cause.before);
    cause.after = shortened(arena, cause.after);
    for (size_t i = 0; i < causes->list.count; i++)
        if (causes->list.items[i].kind == cause.kind &&
            str_equal(causes->list.items[i].name, cause.name))
            return;
    VEC_PUSH(arena, &causes->list, cause);
    Cause *items = causes->list.items;
    size_t at = causes->list.count - 1;
    for (; at > 0 && items[at - 1].kind > cause.kind; at--)
        items[at] = items[at - 1];
    items[at] = cause;
    if (causes->list.count > CAUSES_LIMIT) {
        causes->list.count--;
        causes->omitted++;
    }
}

const char *causes_encode(Arena *arena, const Causes *causes)
{
    Key lines = {0};
    if (causes->output)
        key_add(&lines, "output", causes->output);
    for (size_t i = 0; i < causes->list.count; i++) {
        const Cause *cause = &causes->list.items[i];
        key_add(&lines, CAUSE_NAMES[cause->kind], cause->name);
        if (cause->before)
            key_add(&lines, "was", cause->before);
        if (cause->after)
            key_add(&lines, "now", cause->after);
    }
    if (causes->omitted)
        key_add(&lines, "omitted", str_format(arena, "%zu", causes->omitted));
    return buffer_finish(&lines.text, arena);
}

Causes causes_decode(Arena *arena, const char *text)
{
    Causes causes = {0};
    KeyFields fields = key_fields(arena, bytes_of(text));
    Cause unknown, *last = &unknown;
    for (size_t i = 0; i < fields.count; i++) {
        KeyField field = fields.items[i];
        CauseKind kind = 0;
        while (kind < CAUSE_KIND_COUNT && !str_equal(field.label, CAUSE_NAMES[kind]))
            kind++;
        if (kind < CAUSE_KIND_COUNT && causes.list.count < CAUSES_LIMIT) {
            VEC_PUSH(arena, &causes.list, (Cause){kind, field.value, NULL, NULL});
            last = &causes.list.items[causes.list.count - 1];
        } else if (str_equal(field.label, "was")) {
            last->before = field.value;
        } else if (str_equal(field.label, "now")) {
            last->after = field.value;
        } else if (str_equal(field.label, "output")) {
            causes.output = field.value;
        } else if (str_equal(field.label, "omitted")) {
            causes.omitted = (uint32_t)strtoul(field.value, NULL, 10);
        } else {
            last = &unknown;
        }
    }
    return causes;
}
