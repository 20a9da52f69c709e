// After the magic, each member has a header of text: name (16), date, owner and mode (32),
// size (10) and "`\n". Members start at even offsets.
#include "format/ar.h"

#include "format/endian.h"

#include <string.h>

enum {
    MAGIC_SIZE = 8,
    HEADER_SIZE = 60,
    NAME_SIZE = 16,
    LONGEST_NAME = 4096
};

static bool is_thin(Bytes file)
{
    return file.size >= MAGIC_SIZE && memcmp(file.data, "!<thin>\n", MAGIC_SIZE) == 0;
}

bool ar_has_magic(Bytes file)
{
    return is_thin(file) ||
           (file.size >= MAGIC_SIZE && memcmp(file.data, "!<arch>\n", MAGIC_SIZE) == 0);
}

static bool read_number(const char *field, size_t width, uint64_t *number)
{
    size_t digits = 0;
    for (*number = 0; digits < width && field[digits] >= '0' && field[digits] <= '9'; digits++)
        *number = *number * 10 + (uint64_t)(field[digits] - '0');
    return digits > 0;
}

// NULL if it is too long.
static const char *trimmed_name(Arena *arena, Bytes text)
{
    size_t length = 0;
    while (length < text.size && text.data[length] != '\n' && text.data[length] != '\0')
        if (++length > LONGEST_NAME)
            return NULL;
    while (length > 0 && text.data[length - 1] == ' ')
        length--;
    return str_slice(arena, text.data, length - (length > 0 && text.data[length - 1] == '/'));
}

// A long name is in the table of names ("/offset"), or in front of the content ("#1/length").
static bool read_name(Arena *arena, const char *field, Bytes names, ArMember *member)
{
    Bytes text = {field, NAME_SIZE};
    uint64_t number;
    if (field[0] == '/') {
        if (!read_number(field + 1, NAME_SIZE - 1, &number) ||
            !bytes_range(names, number, names.size - number, &text))
            return false;
    } else if (memcmp(field, "#1/", 3) == 0 && read_number(field + 3, NAME_SIZE - 3, &number)) {
        if (!bytes_range(member->content, 0, number, &text))
            return false;
        member->content = (Bytes){text.data + number, member->content.size - number};
    }
    member->name = trimmed_name(arena, text);
    return member->name != NULL;
}

bool ar_read(Arena *arena, Bytes file, ArMembers *members, Error *error)
{
    if (!ar_has_magic(file))
        return error_set(error, "not an archive");
    Bytes names = bytes_of(""), header;
    for (size_t at = MAGIC_SIZE; at < file.size; at += at % 2) {
        uint64_t size;
        if (!bytes_range(file, at, HEADER_SIZE, &header) ||
            memcmp(header.data + 58, "`\n", 2) != 0 || !read_number(header.data + 48, 10, &size))
            return error_set(error, "the archive is damaged or cut short at byte %zu", at);
        bool table = header.data[0] == '/' && (header.data[1] < '0' || header.data[1] > '9');
        ArMember member = {.external = is_thin(file) && !table};
        if (!bytes_range(file, at + HEADER_SIZE, member.external ? 0 : size, &member.content))
            return error_set(error, "the archive's member at byte %zu is cut short", at);
        size_t next = at + HEADER_SIZE + member.content.size;
        if (table && header.data[1] == '/')
            names = member.content;
        if (!table && !read_name(arena, header.data, names, &member))
            return error_set(error, "the archive's member at byte %zu has a damaged name", at);
        if (!table && !str_starts(member.name, "__.SYMDEF"))
            VEC_PUSH(arena, members, member);
        at = next;
    }
    return true;
}
