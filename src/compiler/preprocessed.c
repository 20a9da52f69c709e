#include "compiler/preprocessed.h"

#include <ctype.h>
#include <string.h>

enum {
    LONGEST_DELIMITER = 16,
    // Physical line numbers reach the names of locals in generic lambdas. Padding to a multiple of
    // this keeps them still when a header grows by less.
    LINES_PER_BLOCK = 4096,
};

typedef struct Marker {
    const char *path; // as spelled, with its escapes
    Bytes flags;
    bool enters, returns, system;
} Marker;

// Cuts the text into lines. A raw string stays in one piece, however many lines it has.
typedef struct Lexer {
    const char *at, *end;
    const char *next_raw; // the next R" at or after `at`, or NULL
    bool is_ambiguous;
} Lexer;

static Lexer lexer_start(Bytes text)
{
    return (Lexer){text.data, text.data + text.size, bytes_find(text, "R\""), false};
}

static Bytes span(const char *from, const char *to)
{
    return (Bytes){from, (size_t)(to - from)};
}

static const char *line_end(const Lexer *lexer, const char *at)
{
    const char *newline = memchr(at, '\n', (size_t)(lexer->end - at));
    return newline ? newline : lexer->end;
}

static bool is_word_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '$' || (unsigned char)c >= 0x80;
}

static const char *skip_quoted(Lexer *lexer, const char *at)
{
    char quote = *at++;
    for (; at < lexer->end && *at != '\n'; at++) {
        if (*at == quote)
            return at + 1;
        if (*at == '\\' && at + 1 < lexer->end && at[1] != '\n')
            at++;
    }
    lexer->is_ambiguous = true;
    return at;
}

// `at` is on the opening quote.
static const char *skip_raw(Lexer *lexer, const char *at)
{
    char closer[LONGEST_DELIMITER + 3] = ")";
    size_t length = 1;
    for (at++; at < lexer->end && *at != '(' && *at != '\n' && length <= LONGEST_DELIMITER; at++)
        closer[length++] = *at;
    closer[length] = '"';
    const char *close =
        at < lexer->end && *at == '(' ? bytes_find(span(at, lexer->end), closer) : NULL;
    lexer->is_ambiguous |= !close;
    return close ? close + strlen(closer) : at;
}

static bool is_raw_prefix(Bytes word)
{
    static const char *const PREFIXES[] = {"R", "LR", "uR", "UR", "u8R"};
    for (size_t i = 0; i < COUNT_OF(PREFIXES); i++)
        if (bytes_equal(word, bytes_of(PREFIXES[i])))
            return true;
    return false;
}

static const char *skip_token(Lexer *lexer, const char *at)
{
    if (*at == '"' || *at == '\'')
        return skip_quoted(lexer, at);
    if (!is_word_char(*at))
        return at + 1;
    const char *start = at;
    bool number = isdigit((unsigned char)*at);
    while (at < lexer->end &&
           (is_word_char(*at) || (number && (*at == '.' || (*at == '\'' && at + 1 < lexer->end &&
                                                            is_word_char(at[1]))))))
        at++;
    return at < lexer->end && *at == '"' && is_raw_prefix(span(start, at)) ? skip_raw(lexer, at)
                                                                           : at;
}

static bool lexer_next(Lexer *lexer, Bytes *line)
{
    if (lexer->at >= lexer->end)
        return false;
    const char *end = line_end(lexer, lexer->at);
    if (lexer->next_raw && lexer->next_raw < end) {
        for (end = lexer->at; end < lexer->end && *end != '\n';)
            end = skip_token(lexer, end);
        lexer->next_raw = bytes_find(span(end, lexer->end), "R\"");
    }
    *line = span(lexer->at, end);
    lexer->at = end < lexer->end ? end + 1 : end;
    return true;
}

// # LINE "PATH" FLAGS
static bool read_marker(Arena *arena, Bytes line, Marker *marker, Bytes *head)
{
    if (line.size < 6 || line.data[0] != '#' || line.data[1] != ' ' ||
        !isdigit((unsigned char)line.data[2]))
        return false;
    const char *open = memchr(line.data, '"', line.size);
    const char *close = memrchr(line.data, '"', line.size);
    if (!open || close == open)
        return false;
    *head = span(line.data, open + 1);
    marker->path = str_slice(arena, open + 1, (size_t)(close - open - 1));
    marker->flags = span(close + 1, line.data + line.size);
    marker->enters = bytes_find(marker->flags, "1") != NULL;
    marker->returns = bytes_find(marker->flags, "2") != NULL;
    marker->system = bytes_find(marker->flags, "3") != NULL;
    return true;
}

static const char *unescaped(Arena *arena, const char *path)
{
    char *plain = str_copy(arena, path);
    char *to = plain;
    for (const char *at = path; *at; at++) {
        if (*at == '\\' && strspn(at + 1, "01234567") >= 3) {
            *to++ = (char)((at[1] - '0') * 64 + (at[2] - '0') * 8 + (at[3] - '0'));
            at += 3;
        } else {
            at += *at == '\\' && at[1];
            *to++ = *at;
        }
    }
    *to = '\0';
    return plain;
}

// Anything but a name after the keyword counts: a brace, an attribute or a line marker.
static bool opens_anonymous_namespace(Bytes line, const char *end_of_text)
{
    const char *end = line.data + line.size;
    for (const char *at = line.data; (at = bytes_find(span(at, end), "namespace"));) {
        bool whole = at == line.data || !is_word_char(at[-1]);
        const char *after = at += strlen("namespace");
        while (after < end_of_text && isspace((unsigned char)*after))
            after++;
        Bytes rest = span(after, end_of_text);
        bool named = rest.size && (is_word_char(*after) || *after == ':') &&
                     !(rest.size > 11 && memcmp(after, "__attribute", 11) == 0);
        if (whole && !named && (after > at || (rest.size && *after == '{')))
            return true;
    }
    return false;
}

static bool reads_positions(Bytes text)
{
    static const char *const NAMES[] = {"__builtin_LINE", "__builtin_FILE", "__builtin_COLUMN",
                                        "__builtin_source_location"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (bytes_find(text, NAMES[i]))
            return true;
    return false;
}

void preprocessed_scan(Arena *arena, Bytes text, const Roots *roots, const char *toolkit,
                       Preprocessed *scan)
{
    *scan = (Preprocessed){.reads_positions = reads_positions(text)};
    Arena markers = {0};
    Hasher hasher;
    hasher_start(&hasher);
    Lexer lexer = lexer_start(text);
    const char *hashed = text.data;
    bool in_library = false;
    for (Bytes line; lexer_next(&lexer, &line);) {
        Marker marker;
        Bytes head;
        if (!read_marker(&markers, line, &marker, &head)) {
            scan->has_anonymous_namespace |=
                !in_library && opens_anonymous_namespace(line, lexer.end);
            continue;
        }
        in_library = marker.system || str_starts(marker.path, toolkit);
        if (marker.enters && marker.path[0] != '<')
            VEC_PUSH(arena, &scan->headers,
                     (EnteredFile){unescaped(arena, marker.path), marker.system});
        const char *portable = roots_portable(&markers, roots, marker.path);
        if (portable != marker.path) {
            hasher_add(&hasher, span(hashed, head.data + head.size));
            hasher_add(&hasher, bytes_of(portable));
            hashed = marker.flags.data - 1;
        }
    }
    hasher_add(&hasher, span(hashed, lexer.end));
    scan->digest = hasher_finish(&hasher);
    scan->is_ambiguous = lexer.is_ambiguous;
    arena_free(&markers);
}

static bool is_blank(Bytes line)
{
    for (size_t i = 0; i < line.size; i++)
        if (!isspace((unsigned char)line.data[i]))
            return false;
    return true;
}

static size_t count_lines(Bytes text)
{
    size_t count = 0;
    for (Bytes line; bytes_next_line(&text, &line);)
        count++;
    return count;
}

void preprocessed_flatten(Arena *arena, Bytes text, const Roots *roots, Buffer *flat)
{
    Lexer lexer = lexer_start(text);
    size_t lines = 0;
    for (Bytes line; lexer_next(&lexer, &line);) {
        Marker marker;
        Bytes head;
        if (read_marker(arena, line, &marker, &head)) {
            for (; marker.returns && !marker.system && lines % LINES_PER_BLOCK; lines++)
                buffer_add_char(flat, '\n');
            buffer_format(flat, "# 1 \"%s\"%.*s\n", roots_aliased(arena, roots, marker.path),
                          (int)marker.flags.size, marker.flags.data);
            lines++;
        } else if (!is_blank(line)) {
            buffer_add_text(flat, "#line 1\n");
            buffer_add_bytes(flat, line);
            buffer_add_char(flat, '\n');
            lines += 1 + count_lines(line);
        }
    }
}
