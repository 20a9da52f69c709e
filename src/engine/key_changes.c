#include "engine/key_changes.h"

#include "store/key_fields.h"

#include <ctype.h>
#include <string.h>

// One thing that a key says. Two with the same kind and name are the old and new of one thing.
typedef struct Item {
    CauseKind kind; // ADDED for a member of a list of files
    const char *name, *value;
    bool derived; // follows from other items, so it is worth a word only if they are unchanged
    bool matched;
} Item;

typedef VEC(Item) Items;

static bool is_flag(KeyField field)
{
    static const char *const LABELS[] = {"argument", "path argument", "option text", NULL};
    return str_among(field.label, LABELS);
}

static bool takes_next_word(const char *flag)
{
    static const char *const FLAGS[] = {
        "-D",       "-U",         "-I",      "-L",       "-l",     "-x",    "-isystem",
        "-iquote",  "-idirafter", "-Xclang", "-include", "-ccbin", "-arch", "-Xcompiler",
        "-gencode", "-Xlinker",   "-Xptxas", "-code",    "-MT",    "-MQ",   "--generate-code",
        "-std",     "-target",    "-mllvm",  NULL};
    return str_among(flag, FLAGS);
}

// -O2 and -O3 are two values of one flag, and so are -DN=1 and -DN=2.
static const char *flag_name(Arena *arena, const char *flag)
{
    if (str_starts(flag, "-O"))
        return "-O";
    size_t length = strcspn(flag, "=");
    return flag[length] && length ? str_slice(arena, flag, length) : flag;
}

// Adds an item for each architecture that the text names, and returns whether there was one.
static bool add_architectures(Arena *arena, Items *items, const char *text)
{
    static const char *const PREFIXES[] = {"sm_", "compute_", "lto_", "gfx", NULL};
    // In arch=compute_80,code=sm_80, only the code is built.
    const char *code = strstr(text, ",code=");
    StrList words = str_split(arena, code ? code : text, "=,[]\"' ");
    size_t count = items->count;
    for (size_t i = 0; i < words.count; i++)
        if (str_starts_any(words.items[i], PREFIXES))
            VEC_PUSH(arena, items,
                     (Item){.kind = CAUSE_ARCHITECTURE, words.items[i], words.items[i]});
    return items->count > count;
}

static void add_flag(Arena *arena, Items *items, const char *flag)
{
    static const char *const ARCH_FLAGS[] = {"-gencode", "--generate-code", "-arch",
                                             "--gpu-",   "-code",           "--offload-arch",
                                             "arch=",    "--amdgpu-target", NULL};
    bool derived = str_starts_any(flag, ARCH_FLAGS) && add_architectures(arena, items, flag);
    VEC_PUSH(arena, items,
             (Item){.kind = CAUSE_FLAG, flag_name(arena, flag), flag, .derived = derived});
}

static bool is_digest(const char *value)
{
    return strlen(value) == 64 && strspn(value, "0123456789abcdef") == 64;
}

static Item item_of(Arena *arena, KeyField field)
{
    static const char *const TOOLS[] = {"compiler", "host compiler", "assembler", "tool", NULL};
    static const char *const FILES[] = {"input", "file", "needed", "publish", NULL};
    static const char *const DERIVED[] = {"installed as", "real flags", "real host flags",
                                          "host tools",   "tools",      "bundled because",
                                          "archs",        NULL};
    const char *label = field.label, *value = field.value;
    if (key_field_is_assignment(field)) {
        size_t length = strcspn(value, "=");
        return (Item){.kind = CAUSE_VARIABLE,
                      str_slice(arena, value, length),
                      value[length] ? value + length + 1 : ""};
    }
    if (isupper((unsigned char)*label))
        return (Item){.kind = CAUSE_VARIABLE, label, value};
    if (str_among(label, FILES))
        return (Item){.kind = CAUSE_ADDED, value, value};
    value = is_digest(value) ? str_slice(arena, value, 8) : value;
    if (str_after(label, "tool "))
        return (Item){.kind = CAUSE_TOOL, str_after(label, "tool "), value};
    return (Item){.kind = str_among(label, TOOLS) ? CAUSE_TOOL : CAUSE_SETTING,
                  label,
                  value,
                  .derived = str_among(label, DERIVED)};
}

static Items items_of(Arena *arena, const char *key, const Roots *roots)
{
    Buffer local = {0}, joined = {0};
    roots_local_text(roots, FORM_MESSAGES, bytes_of(key), &local);
    KeyFields fields = key_fields(arena, buffer_bytes(&local));
    buffer_free(&local);
    Items items = {0};
    for (size_t i = 0; i < fields.count; i++) {
        KeyField field = fields.items[i];
        if (is_flag(field)) {
            if (takes_next_word(field.value) && i + 1 < fields.count)
                field.value = str_format(arena, "%s %s", field.value, fields.items[++i].value);
            add_flag(arena, &items, field.value);
            continue;
        }
        // A search path, a tool's words and a variant's architectures take a line each.
        bool is_path = isupper((unsigned char)*field.label);
        bool is_list = is_path || str_equal(field.label, "tool") || str_equal(field.label, "archs");
        buffer_add_text(&joined, field.value);
        while (is_list && i + 1 < fields.count && str_equal(fields.items[i + 1].label, field.label))
            buffer_format(&joined, "%c%s", is_path ? ':' : ' ', fields.items[++i].value);
        field.value = buffer_finish(&joined, arena);
        VEC_PUSH(arena, &items, item_of(arena, field));
    }
    return items;
}

// Items that share a signature, in their order.
typedef struct Queue {
    VEC(Item *) items;
    size_t next;
} Queue;

static const char *signature(Arena *arena, const Item *item, bool with_value)
{
    return str_format(arena, "%d %s\n%s", item->kind, item->name, with_value ? item->value : "");
}

static Map index_unmatched(Arena *arena, Items items, bool with_value)
{
    Map queues = {0};
    for (size_t i = 0; i < items.count; i++) {
        if (items.items[i].matched)
            continue;
        const char *key = signature(arena, &items.items[i], with_value);
        Queue *queue = map_get(&queues, key);
        if (!queue) {
            queue = ARENA_NEW(arena, Queue);
            map_put(arena, &queues, key, queue);
        }
        VEC_PUSH(arena, &queue->items, &items.items[i]);
    }
    return queues;
}

// Returns the first unmatched item of `queues` that is like this one, and marks both.
static Item *match(Arena *arena, const Map *queues, Item *item, bool with_value)
{
    Queue *queue = map_get(queues, signature(arena, item, with_value));
    if (!queue || queue->next == queue->items.count)
        return NULL;
    Item *partner = queue->items.items[queue->next++];
    partner->matched = item->matched = true;
    return partner;
}

static void add_change(Arena *arena, const Item *before, const Item *after, Causes *plain,
                       Causes *derived)
{
    const Item *item = after ? after : before;
    Cause cause = {item->kind, item->name, before ? before->value : NULL,
                   after ? after->value : NULL};
    if (item->kind == CAUSE_ADDED)
        cause = (Cause){.kind = after ? CAUSE_ADDED : CAUSE_REMOVED, item->name};
    else if (item->kind == CAUSE_FLAG && !(before && after))
        cause.name = item->value;
    causes_add(arena, item->derived ? derived : plain, cause);
}

void key_changes_find(Arena *arena, const char *before_key, const char *after_key,
                      const Roots *roots, Causes *causes)
{
    if (str_equal(before_key, after_key))
        return;
    Items before = items_of(arena, before_key, roots), after = items_of(arena, after_key, roots);
    Map same = index_unmatched(arena, before, true);
    const Item *latest = NULL, *out_of_order = NULL;
    for (size_t i = 0; i < after.count; i++) {
        const Item *partner = match(arena, &same, &after.items[i], true);
        if (partner && latest && partner < latest && !out_of_order)
            out_of_order = partner;
        latest = partner ? partner : latest;
    }

    Causes derived = {0};
    Map namesakes = index_unmatched(arena, before, false);
    for (size_t i = 0; i < after.count; i++)
        if (!after.items[i].matched)
            add_change(arena, match(arena, &namesakes, &after.items[i], false), &after.items[i],
                       causes, &derived);
    for (size_t i = 0; i < before.count; i++)
        if (!before.items[i].matched)
            add_change(arena, &before.items[i], NULL, causes, &derived);

    if (causes->list.count)
        return;
    for (size_t i = 0; i < derived.list.count; i++)
        causes_add(arena, causes, derived.list.items[i]);
    if (out_of_order && !causes->list.count)
        causes_add(arena, causes, (Cause){.kind = CAUSE_ORDER, out_of_order->value});
}
