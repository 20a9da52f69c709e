#include "package/wheel_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <strings.h>

bool wheel_name_parse(Arena *arena, const char *file_name, WheelName *name)
{
    if (!str_ends(file_name, ".whl"))
        return false;
    StrList parts = str_split(arena, str_slice(arena, file_name, strlen(file_name) - 4), "-");
    if (parts.count != 5 && parts.count != 6)
        return false;
    const char **tags = parts.items + parts.count - 3;
    *name = (WheelName){.name = parts.items[0],
                        .version = parts.items[1],
                        .build = parts.count == 6 ? parts.items[2] : NULL,
                        .pythons = str_split(arena, tags[0], "."),
                        .abis = str_split(arena, tags[1], "."),
                        .platforms = str_split(arena, tags[2], ".")};
    return name->pythons.count && name->abis.count && name->platforms.count &&
           (!name->build || isdigit((unsigned char)name->build[0]));
}

const char *wheel_name_text(Arena *arena, const WheelName *name)
{
    return str_format(arena, "%s-%s%s%s-%s-%s-%s.whl", name->name, name->version,
                      name->build ? "-" : "", name->build ? name->build : "",
                      strlist_join(arena, name->pythons, "."), strlist_join(arena, name->abis, "."),
                      strlist_join(arena, name->platforms, "."));
}

const char *wheel_normalise(Arena *arena, const char *name, char separator)
{
    char *normal = arena_alloc(arena, strlen(name) + 1), *to = normal;
    while (*name) {
        size_t run = strspn(name, "-_.");
        *to++ = (char)(run ? separator : tolower((unsigned char)*name));
        name += run ? run : 1;
    }
    return normal;
}

const char *wheel_requirement_name(Arena *arena, const char *requirement)
{
    size_t length = 0;
    while (isalnum((unsigned char)requirement[length]) ||
           (requirement[length] && strchr("-_.", requirement[length])))
        length++;
    return wheel_normalise(arena, str_slice(arena, requirement, length), '-');
}

// Takes one header, with its continuation lines and its line end, off the front. An empty line
// ends the headers, and stays.
static bool next_header(Bytes *rest, Bytes *header)
{
    if (!rest->size || rest->data[0] == '\n' || rest->data[0] == '\r')
        return false;
    const char *start = rest->data;
    Bytes line;
    do
        bytes_next_line(rest, &line);
    while (rest->size && (rest->data[0] == ' ' || rest->data[0] == '\t'));
    *header = (Bytes){start, (size_t)(rest->data - start)};
    return true;
}

static bool is_header(Bytes header, const char *name)
{
    size_t length = strlen(name);
    return header.size > length && header.data[length] == ':' &&
           strncasecmp(header.data, name, length) == 0;
}

StrList wheel_header_values(Arena *arena, Bytes text, const char *name)
{
    StrList values = {0};
    for (Bytes header; next_header(&text, &header);) {
        if (!is_header(header, name))
            continue;
        size_t skipped = strlen(name) + 1;
        const char *value = str_slice(arena, header.data + skipped, header.size - skipped);
        strlist_push(arena, &values, strlist_join(arena, str_split(arena, value, " \t\r\n"), " "));
    }
    return values;
}

static void add_headers(Buffer *out, const char *name, StrList *values)
{
    for (size_t i = 0; i < values->count; i++)
        buffer_format(out, "%s: %s\n", name, values->items[i]);
    values->count = 0;
}

Bytes wheel_header_replace(Arena *arena, Bytes text, const char *name, StrList values)
{
    Buffer out = {0};
    for (Bytes header; next_header(&text, &header);) {
        if (is_header(header, name)) {
            add_headers(&out, name, &values);
            continue;
        }
        buffer_add_bytes(&out, header);
        if (header.data[header.size - 1] != '\n')
            buffer_add_char(&out, '\n');
    }
    add_headers(&out, name, &values);
    buffer_add_bytes(&out, text);
    size_t size = out.size;
    return (Bytes){buffer_finish(&out, arena), size};
}

// Takes one CSV field and what ends it off the front. Returns whether the row goes on.
static bool next_field(Arena *arena, Bytes *rest, const char **field)
{
    Buffer text = {0};
    bool quoted = false;
    size_t at = 0;
    for (; at < rest->size && (quoted || (rest->data[at] != ',' && rest->data[at] != '\n')); at++) {
        char c = rest->data[at];
        if (c == '"' && quoted && at + 1 < rest->size && rest->data[at + 1] == '"')
            buffer_add_char(&text, rest->data[++at]);
        else if (c == '"' && (quoted || at == 0))
            quoted = !quoted;
        else if (quoted || c != '\r')
            buffer_add_char(&text, c);
    }
    bool goes_on = at < rest->size && rest->data[at] == ',';
    at += at < rest->size;
    *rest = (Bytes){rest->data + at, rest->size - at};
    *field = buffer_finish(&text, arena);
    return goes_on;
}

RecordRows wheel_record_parse(Arena *arena, Bytes text)
{
    RecordRows rows = {0};
    while (text.size) {
        RecordRow row = {.hash = ""};
        const char *ignored;
        bool goes_on = next_field(arena, &text, &row.path) && next_field(arena, &text, &row.hash);
        while (goes_on)
            goes_on = next_field(arena, &text, &ignored);
        if (*row.path)
            VEC_PUSH(arena, &rows, row);
    }
    return rows;
}

static void add_hash(Buffer *out, Digest digest)
{
    static const char LETTERS[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    buffer_add_text(out, "sha256=");
    for (unsigned bit = 0; bit < 8 * DIGEST_SIZE; bit += 6) {
        unsigned at = bit / 8;
        unsigned pair =
            (unsigned)digest.bytes[at] << 8 | (at + 1 < DIGEST_SIZE ? digest.bytes[at + 1] : 0U);
        buffer_add_char(out, LETTERS[pair >> (10 - bit % 8) & 63]);
    }
}

const char *wheel_record_hash(Arena *arena, Digest digest)
{
    Buffer text = {0};
    add_hash(&text, digest);
    return buffer_finish(&text, arena);
}

void wheel_record_add(Buffer *record, const char *path, const Digest *digest, uint64_t size)
{
    if (strpbrk(path, ",\"\r\n")) {
        buffer_add_char(record, '"');
        buffer_add_replaced(record, bytes_of(path), "\"", "\"\"");
        buffer_add_char(record, '"');
    } else {
        buffer_add_text(record, path);
    }
    buffer_add_char(record, ',');
    if (digest) {
        add_hash(record, *digest);
        buffer_format(record, ",%" PRIu64 "\n", size);
    } else {
        buffer_add_text(record, ",\n");
    }
}
