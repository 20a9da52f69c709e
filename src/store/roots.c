#include "store/roots.h"

#include "base/path.h"
#include "format/depfile.h"

#include <ctype.h>
#include <string.h>

// A token is TOKEN and 'A' + the root's index. TOKEN and LITERAL stand for the byte itself.
enum {
    TOKEN = '\001',
    LITERAL = '@'
};

static bool can_be_mapped(const char *path)
{
    return path_is_absolute(path) && !str_ends(path, "/") && !strpbrk(path, "=\"\\\n\001");
}

void roots_add(Roots *roots, const char *path, const char *alias)
{
    if (roots->count == ROOTS_LIMIT || !can_be_mapped(path))
        return;
    for (size_t i = 0; i < roots->count; i++)
        if (str_equal(roots->items[i].path, path))
            return;
    roots->items[roots->count++] = (Root){path, alias, ROOT_FOLDER};
}

void roots_add_toolkit(Roots *roots, const char *path, const char *real_path, const char *alias)
{
    // One place stays free for a scratch folder.
    if (roots->count + 3 > ROOTS_LIMIT || !can_be_mapped(path) || !can_be_mapped(real_path))
        return;
    roots->items[roots->count++] = (Root){path, alias, ROOT_TOOLKIT};
    roots->items[roots->count++] = (Root){real_path, alias, ROOT_REAL_TOOLKIT};
}

static bool has_alias(const Roots *roots, const char *alias)
{
    for (size_t i = 0; i < roots->count; i++)
        if (str_equal(roots->items[i].alias, alias))
            return true;
    return false;
}

const char *roots_free_alias(Arena *arena, const Roots *roots, const char *wanted)
{
    const char *alias = wanted;
    for (unsigned number = 2; has_alias(roots, alias); number++)
        alias = str_format(arena, "%s-%u", wanted, number);
    return alias;
}

Roots roots_of_toolkits(const Roots *roots)
{
    Roots toolkits = {0};
    for (size_t i = 0; roots && i < roots->count; i++)
        if (roots->items[i].kind != ROOT_FOLDER)
            toolkits.items[toolkits.count++] = roots->items[i];
    return toolkits;
}

// The deepest root that holds the path.
static const Root *find_root(const Roots *roots, const char *path, const char **rest)
{
    const Root *found = NULL;
    for (size_t i = 0; roots && i < roots->count; i++) {
        const char *inside = path_inside(path, roots->items[i].path);
        if (inside && (!found || inside > *rest)) {
            found = &roots->items[i];
            *rest = inside;
        }
    }
    return found;
}

bool roots_cover(const Roots *roots, const char *path)
{
    const char *rest = NULL;
    return find_root(roots, path, &rest) != NULL;
}

// Unless the spelling must come back as it was, a toolkit's two paths have one letter.
static char letter_of(const Roots *roots, const Root *root, bool exact)
{
    return (char)('A' + (root - roots->items) - (!exact && root->kind == ROOT_REAL_TOOLKIT));
}

const char *roots_portable(Arena *arena, const Roots *roots, const char *path)
{
    const char *rest = NULL;
    const Root *root = find_root(roots, path, &rest);
    if (root) // a root's own path may be what a fact pins
        return str_concat(arena, (char[]){TOKEN, letter_of(roots, root, !*rest), 0}, rest);
    return *path == TOKEN ? str_concat(arena, (char[]){TOKEN, LITERAL, 0}, path + 1) : path;
}

static const Root *root_of_token(const Roots *roots, char letter)
{
    size_t index = (size_t)(letter - 'A');
    return roots && index < roots->count ? &roots->items[index] : NULL;
}

const char *roots_local(Arena *arena, const Roots *roots, const char *portable)
{
    if (portable[0] != TOKEN || !portable[1])
        return portable;
    const Root *root = root_of_token(roots, portable[1]);
    return str_concat(arena, root ? root->path : (char[]){TOKEN, 0}, portable + 2);
}

const char *roots_aliased(Arena *arena, const Roots *roots, const char *path)
{
    const char *rest = NULL;
    const Root *root = find_root(roots, path, &rest);
    return root ? str_concat(arena, root->alias, rest) : path;
}

static bool continues_path(char c)
{
    return isalnum((unsigned char)c) || (unsigned char)c >= 0x80 || (c && strchr("._-/", c));
}

static bool ends_with(const char *start, const char *at, const char *suffix)
{
    size_t length = strlen(suffix);
    return (size_t)(at - start) >= length && memcmp(at - length, suffix, length) == 0;
}

// Whether `at` follows `# 12 "` or `#line 12 "` at the start of a line.
static bool opens_marker(const char *start, const char *at)
{
    if (!ends_with(start, at, " \""))
        return false;
    for (at -= 2; at > start && isdigit((unsigned char)at[-1]);)
        at--;
    size_t head = ends_with(start, at, "# ") ? 2 : ends_with(start, at, "#line ") ? 6 : 0;
    return head && (at - head == start || *(at - head - 1) == '\n');
}

static bool may_start_path(TextForm form, const char *start, const char *at)
{
    if (form == FORM_MARKERS)
        return opens_marker(start, at);
    return at == start || !continues_path(at[-1]) || ends_with(start, at, "\033[K") ||
           ends_with(start, at, "\033[1m");
}

static const char *spelled(Arena *arena, const Root *root, TextForm form)
{
    return form == FORM_DEPFILE ? depfile_escape(arena, root->path) : root->path;
}

void roots_portable_text(const Roots *roots, TextForm form, Bytes text, Buffer *out)
{
    if (form == FORM_OPAQUE) {
        buffer_add_bytes(out, text);
        return;
    }
    Arena arena = {0};
    size_t count = roots ? roots->count : 0;
    Bytes paths[ROOTS_LIMIT];
    for (size_t i = 0; i < count; i++)
        paths[i] = bytes_of(spelled(&arena, &roots->items[i], form));
    const char *end = text.data + text.size;
    const char *copied = text.data;
    for (const char *at = text.data; at < end; at++) {
        char letter = LITERAL;
        size_t length = *at == TOKEN ? 1 : 0;
        for (size_t i = 0; *at == '/' && i < count; i++) {
            size_t size = paths[i].size;
            if (size > length && size < (size_t)(end - at) && at[size] == '/' &&
                memcmp(at, paths[i].data, size) == 0 && may_start_path(form, text.data, at)) {
                letter = letter_of(roots, &roots->items[i], form != FORM_MARKERS);
                length = size;
            }
        }
        if (length) {
            buffer_add(out, copied, (size_t)(at - copied));
            buffer_add(out, (char[]){TOKEN, letter}, 2);
            copied = at + length;
            at = copied - 1;
        }
    }
    buffer_add(out, copied, (size_t)(end - copied));
    arena_free(&arena);
}

void roots_local_text(const Roots *roots, TextForm form, Bytes text, Buffer *out)
{
    Arena arena = {0};
    for (const char *token; form != FORM_OPAQUE && text.size > 1 &&
                            (token = memchr(text.data, TOKEN, text.size - 1));) {
        size_t before = (size_t)(token - text.data);
        buffer_add(out, text.data, before);
        const Root *root = root_of_token(roots, token[1]);
        if (root)
            buffer_add_text(out, spelled(&arena, root, form));
        else
            buffer_add_char(out, TOKEN);
        text = (Bytes){token + 2, text.size - before - 2};
    }
    buffer_add_bytes(out, text);
    arena_free(&arena);
}
