#include "generate/init_outline.h"

#include "base/map.h"

#include <ctype.h>
#include <string.h>

enum {
    MOST_SCOPES = 32
};

// What was seen since the last ";" or brace outside functions.
typedef struct Declaration {
    const char *name; // the last one
    const char *function;
    unsigned parentheses;
    bool is_local, is_namespace, is_linkage, is_data;
} Declaration;

typedef struct Reader {
    Arena *arena;
    const char *next;
    Outline outline;
    Map called;
    size_t skipped; // levels of conditions, from the first that is false
    size_t braces;  // inside a function or a type
    Declaration declaration;
    const char *scopes[MOST_SCOPES]; // "a::b::"; NULL in a namespace with no name
    size_t scope;
} Reader;

static size_t name_length(const char *text)
{
    size_t length = 0;
    while (
        isalnum((unsigned char)text[length]) || text[length] == '_' ||
        (text[length] == ':' && (text[length + 1] == ':' || (length && text[length - 1] == ':'))))
        length++;
    return length;
}

static const char *after(const char *text, const char *end)
{
    const char *found = strstr(text, end);
    return found ? found + strlen(end) : text + strlen(text);
}

// Stops at `end`, or at the end of a line that doesn't go on.
static const char *up_to(const char *text, char end)
{
    for (; *text && *text != end && *text != '\n'; text++)
        if (*text == '\\' && text[1])
            text += 1 + (text[1] == '\r' && text[2]);
    return text;
}

static void add_switches(Reader *reader, const char *text, const char *end)
{
    for (size_t length; text < end; text += length ? length : 1) {
        length = name_length(text);
        if (length)
            strlist_push(reader->arena, &reader->outline.switches,
                         str_slice(reader->arena, text, length));
    }
}

static void read_directive(Reader *reader)
{
    const char *start = reader->next + 1 + strspn(reader->next + 1, " \t");
    const char *word = str_slice(reader->arena, start, name_length(start));
    const char *rest = start + strlen(word) + strspn(start + strlen(word), " \t");
    Outline *outline = &reader->outline;
    reader->next = up_to(rest, '\n');
    if (str_equal(word, "include") && (*rest == '"' || *rest == '<')) {
        strlist_push(reader->arena,
                     reader->skipped ? &outline->optional_includes : &outline->includes,
                     str_slice(reader->arena, rest, 1 + strcspn(rest + 1, "\">\n")));
    } else if (str_equal(word, "pragma")) {
        outline->has_openmp |= !reader->skipped && str_starts(rest, "omp ");
    } else if (str_starts(word, "if")) {
        add_switches(reader, rest, reader->next);
        reader->skipped += reader->skipped || !(str_equal(word, "ifndef") || *rest == '!');
    } else if (str_equal(word, "else") || str_starts(word, "elif")) {
        if (reader->skipped <= 1)
            reader->skipped = str_equal(word, "else") ? !reader->skipped : 1;
    } else if (str_equal(word, "endif") && reader->skipped) {
        reader->skipped--;
    }
}

static void read_name(Reader *reader, size_t length)
{
    const char *start = reader->next;
    reader->next += length;
    Declaration *declaration = &reader->declaration;
    if (reader->skipped)
        return;
    if (reader->braces) {
        const char *name = reader->next;
        while (name > start && name[-1] != ':')
            name--;
        Bytes bytes = {name, (size_t)(reader->next - name)};
        if (reader->next[strspn(reader->next, " ")] != '(' || map_get_bytes(&reader->called, bytes))
            return;
        name = str_slice(reader->arena, name, bytes.size);
        map_add(reader->arena, &reader->called, name);
        strlist_push(reader->arena, &reader->outline.called, name);
    } else if (!declaration->parentheses) {
        const char *name = str_slice(reader->arena, start, length);
        declaration->is_local |= str_equal(name, "static") || str_equal(name, "inline");
        declaration->is_namespace |= str_equal(name, "namespace");
        declaration->is_linkage = str_equal(name, "extern");
        declaration->name = str_equal(name, "namespace") ? NULL : name;
    }
}

static void open_brace(Reader *reader)
{
    Declaration seen = reader->declaration;
    const char *outer = reader->scopes[reader->scope];
    if ((seen.is_namespace || seen.is_linkage) && reader->scope + 1 < MOST_SCOPES) {
        if (seen.is_namespace)
            outer = outer && seen.name ? str_format(reader->arena, "%s%.64s::", outer, seen.name)
                                       : NULL;
        reader->scopes[++reader->scope] = outer;
        return;
    }
    reader->braces = 1;
    if (!seen.function || seen.is_local || seen.is_data || !outer)
        return;
    const char *name = str_concat(reader->arena, outer, seen.function);
    if (str_equal(name, "main"))
        reader->outline.has_main = true;
    else
        strlist_push(reader->arena, &reader->outline.defined, name);
}

static void read_sign(Reader *reader, char sign)
{
    Declaration *declaration = &reader->declaration;
    if (reader->braces) {
        reader->braces += sign == '{';
        reader->braces -= sign == '}';
    } else if (sign == '(') {
        // Attributes start with two underscores.
        if (!declaration->parentheses++ && declaration->name &&
            !str_starts(declaration->name, "__"))
            declaration->function = declaration->name;
    } else if (declaration->parentheses) {
        declaration->parentheses -= sign == ')';
    } else if (sign == '=') {
        declaration->is_data = true;
    } else if (strchr("{};", sign)) {
        if (sign == '{')
            open_brace(reader);
        reader->scope -= sign == '}' && reader->scope;
        *declaration = (Declaration){0};
    }
}

static const char *after_raw_string(Arena *arena, const char *text)
{
    const char *tag = text + strlen("R\"");
    return after(tag, str_format(arena, ")%.*s\"", (int)strcspn(tag, "(\n"), tag));
}

Outline init_outline(Arena *arena, const char *text)
{
    Reader reader = {.arena = arena, .next = text, .scopes = {""}};
    while (*reader.next) {
        const char *at = reader.next;
        size_t length = name_length(at);
        if (str_starts(at, "R\"")) {
            reader.next = after_raw_string(arena, at);
        } else if (length) {
            read_name(&reader, length);
            reader.next += isdigit((unsigned char)*at) && *reader.next == '\''; // 1'000
        } else if (*at == '#') {
            read_directive(&reader);
        } else if (str_starts(at, "//")) {
            reader.next = up_to(at, '\n');
        } else if (str_starts(at, "/*")) {
            reader.next = after(at + 2, "*/");
        } else if (*at == '"' || *at == '\'') {
            reader.next = up_to(at + 1, *at);
            reader.next += *reader.next != '\0';
        } else {
            reader.next++;
            if (!reader.skipped)
                read_sign(&reader, *at);
        }
    }
    return reader.outline;
}
