#include "inspect/listing.h"

#include "inspect/module_id.h"

#include <string.h>

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

// Takes `word`, and any blanks before it, off the front of `line`.
static bool take(Bytes *line, const char *word)
{
    size_t at = 0, length = strlen(word);
    while (at < line->size && is_blank(line->data[at]))
        at++;
    if (line->size - at < length || memcmp(line->data + at, word, length) != 0)
        return false;
    *line = (Bytes){line->data + at + length, line->size - at - length};
    return true;
}

// Debug sections spell names out as numbers, and .file names a folder.
static void drop_debug_information(Bytes ptx, Buffer *out)
{
    bool in_debug_section = false;
    for (Bytes line; bytes_next_line(&ptx, &line);) {
        Bytes rest = line;
        if (in_debug_section) {
            in_debug_section = !bytes_find(line, "}");
            continue;
        }
        if (take(&rest, ".section")) {
            in_debug_section = take(&rest, ".debug_") && !bytes_find(rest, "}");
        } else if (take(&rest, ".file")) {
            const char *quote = bytes_find(line, "\"");
            line.size = quote ? (size_t)(quote - line.data) : line.size;
        }
        buffer_add_bytes(out, line);
        buffer_add_char(out, '\n');
    }
}

static bool declares_variable(Bytes line)
{
    if (line.size == 0 || line.data[0] != '.' || line.data[line.size - 1] != ';')
        return false;
    if (!take(&line, ".visible "))
        take(&line, ".weak ");
    return take(&line, ".global ") || take(&line, ".const ");
}

void listing_of_ptx(Arena *arena, Bytes ptx, Listing *listing)
{
    StrList ids = {0};
    Buffer kept = {0}, erased = {0};
    drop_debug_information(ptx, &kept);
    module_ids_find(arena, buffer_bytes(&kept), &ids);
    module_ids_erase(ids, buffer_bytes(&kept), &erased);

    // Under -G the order of variables follows the id, so each is a part of its own.
    buffer_clear(&kept);
    for (Bytes rest = buffer_bytes(&erased), line; bytes_next_line(&rest, &line);) {
        if (declares_variable(line)) {
            const char *text = str_slice(arena, line.data, line.size);
            const char *value = strstr(text, " = ");
            const char *name =
                str_slice(arena, text, value ? (size_t)(value - text) : strlen(text));
            listing_add(arena, listing, name, (Bytes){text, line.size}, true);
        } else {
            buffer_add_bytes(&kept, line);
            buffer_add_char(&kept, '\n');
        }
    }
    buffer_free(&erased);
    listing_add_buffer(arena, listing, "the PTX", &kept, true);
}
