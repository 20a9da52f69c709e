#include "cli/select_machines.h"

#include "document/text.h"
#include "gpu/cpu_features.h"
#include "gpu/gpu_names.h"
#include "os/file.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r"

enum {
    MOST_LIST_BYTES = 16 << 20
};

// The library knows architectures and one name for each feature. Products and other spellings are
// known only here.
static bool translate(Arena *arena, const char *key, const char **value, Error *error)
{
    const CpuFeature *feature = str_equal(key, "cpu=") ? cpu_feature_find(*value) : NULL;
    if (feature)
        *value = feature->name;
    if (!str_equal(key, "gpu=") || strncasecmp(*value, "gfx", 3) == 0 ||
        strncasecmp(*value, "sm_", 3) == 0 || isdigit((unsigned char)**value))
        return true;
    const char *architecture = gpu_name_architecture(arena, *value);
    if (architecture) {
        *value = architecture;
        return true;
    }
    const char *closest = gpu_name_closest(arena, *value);
    error_usage(error, "\"%s\" is no known GPU", *value);
    return closest ? error_hint(error, "did you mean %s?", str_replace(arena, closest, " ", ""))
                   : error_hint(error, "name its architecture, such as 86 or gfx1100");
}

static bool add_machine(Arena *arena, NamedMachine machine, NamedMachines *machines, Error *error)
{
    StrList words = str_split(arena, machine.description, BLANKS "\n");
    for (size_t i = 0; i < words.count; i++) {
        const char *equals = strchr(words.items[i], '=');
        if (!equals)
            continue;
        const char *key = str_slice(arena, words.items[i], (size_t)(equals + 1 - words.items[i]));
        StrList values = str_split(arena, equals + 1, ",");
        for (size_t j = 0; j < values.count; j++)
            if (!translate(arena, key, &values.items[j], error))
                return error_prefix(error, "%s", machine.place);
        words.items[i] = str_concat(arena, key, strlist_join(arena, values, ","));
    }
    machine.description = strlist_join(arena, words, " ");
    VEC_PUSH(arena, machines, machine);
    return true;
}

// Each line is "NAME: DESCRIPTION" or a description, and one that starts with # is a comment.
static bool parse_list(Arena *arena, const char *path, Bytes rest, NamedMachines *machines,
                       Error *error)
{
    size_t before = machines->count;
    Bytes line;
    for (unsigned number = 1; bytes_next_line(&rest, &line); number++) {
        const char *text = str_slice(arena, line.data, line.size);
        text = strlist_join(arena, str_split(arena, text, BLANKS), " ");
        if (!*text || *text == '#')
            continue;
        NamedMachine machine = {text, str_format(arena, "%s:%u:1", path, number), text};
        size_t length = strcspn(text, ":=");
        if (text[length] == ':') {
            machine.name = str_slice(arena, text, length);
            machine.description = text + length + 1;
        }
        if (!add_machine(arena, machine, machines, error))
            return false;
    }
    if (machines->count > before)
        return true;
    error_usage(error, "%s lists no machine", path);
    return error_hint(error, "write one a line, as in \"office: cpu=x86-64-v3 gpu=T4 driver=535\"");
}

static bool read_list(Arena *arena, const char *path, NamedMachines *machines, Error *error)
{
    Buffer content = {0};
    bool read = file_read_start(path, MOST_LIST_BYTES + 1, &content, error);
    if (read && content.size > MOST_LIST_BYTES)
        read = error_usage(error, "%s is too large for a list of machines", path);
    read = read &&
           parse_list(arena, path, text_decode(arena, buffer_bytes(&content)), machines, error);
    buffer_free(&content);
    error->usage = !read;
    return read;
}

bool select_read_machines(const Invocation *invocation, NamedMachines *machines, Error *error)
{
    for (size_t i = 0; i + 1 < invocation->flags.count; i += 2) {
        const char *flag = invocation->flags.items[i], *value = invocation->flags.items[i + 1];
        if (str_equal(flag, "--machines") && !read_list(invocation->arena, value, machines, error))
            return false;
        if (str_equal(flag, "--machine") &&
            !add_machine(invocation->arena, (NamedMachine){value, flag, value}, machines, error))
            return false;
    }
    return true;
}
