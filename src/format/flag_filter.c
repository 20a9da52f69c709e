#include "format/flag_filter.h"

#include "base/map.h"
#include "format/digest.h"
#include "format/quoting.h"
#include "os/clock.h"
#include "os/file.h"

#include <fnmatch.h>
#include <string.h>

#define SPACES " \t\r\n\f\v"

enum {
    FILE_DEPTH_LIMIT = 16
};
// A trim spares the copies that were used lately. A step that reads one must not see it change.
static const int64_t TOUCH_INTERVAL_NS = INT64_C(3600000000000);

// What an option's value holds.
typedef enum Cargo {
    CARGO_NONE,
    CARGO_LIST,  // flags, between commas or spaces
    CARGO_FLAG,  // one flag
    CARGO_FILES, // names of files with more options, between commas
} Cargo;

static const struct {
    Cargo cargo;
    const char *const names[14];
} CARRIERS[] = {
    {CARGO_LIST,
     {"-Xcompiler", "--compiler-options", "-Xlinker", "--linker-options", "-Xptxas",
      "--ptxas-options", "--Xcompiler", "-compiler-options", "--Xlinker", "-linker-options",
      "--Xptxas", "-ptxas-options"}},
    {CARGO_FLAG, {"-Xassembler", "-Xpreprocessor", "-Xclang", "-Xarch_host", "-Xarch_device"}},
    {CARGO_FILES, {"-optf", "--options-file"}},
};
static const char *const LIST_PREFIXES[] = {"-Wl,", "-Wa,", "-Wp,", NULL};

typedef struct Walk {
    Arena *arena;
    FlagFilter filter; // with no cache, files aren't followed
    Error *error;
    Map copies; // by real path: the file's filtered copy, or "" if it needs none
    unsigned depth;
    bool failed;
} Walk;

// Throughout, a function returns its argument if nothing changed, and NULL if nothing is left.
static const char *filter_text(Walk *walk, const char *text);

static bool is_unwanted(const Walk *walk, const char *flag)
{
    StrList patterns = walk->filter.patterns;
    for (size_t i = 0; i < patterns.count; i++)
        if (str_equal(patterns.items[i], flag) || fnmatch(patterns.items[i], flag, 0) == 0)
            return true;
    return false;
}

static Cargo cargo_of(Arena *arena, const char *word)
{
    const char *name = word[0] == '-' ? str_slice(arena, word, strcspn(word, "=")) : "";
    for (size_t i = 0; i < COUNT_OF(CARRIERS); i++)
        if (str_among(name, CARRIERS[i].names))
            return CARRIERS[i].cargo;
    return CARGO_NONE;
}

// The length of the word at the start of `text`, with its quotes and escapes.
static size_t spelled_length(const char *text, const char *separators)
{
    const char *end = text;
    for (char quote = 0; *end && (quote || !strchr(separators, *end)); end++) {
        if (*end == '\\' && end[1])
            end++;
        else if (*end == quote)
            quote = 0;
        else if (!quote && (*end == '"' || *end == '\''))
            quote = *end;
    }
    return (size_t)(end - text);
}

static const char *unquote(Arena *arena, const char *spelled)
{
    return strlist_join(arena, split_response_file(arena, spelled), " ");
}

static const char *quote(Arena *arena, const char *word)
{
    if (!strpbrk(word, SPACES "\"'\\"))
        return word;
    return str_format(arena, "\"%s\"",
                      str_replace(arena, str_replace(arena, word, "\\", "\\\\"), "\"", "\\\""));
}

static const char *make_copy(Walk *walk, const char *path)
{
    Buffer content = {0};
    bool read = file_is_regular(path) && file_read(path, &content, NULL);
    const char *text = buffer_finish(&content, walk->arena);
    walk->depth++;
    const char *kept = read ? filter_text(walk, text) : text;
    walk->depth--;
    if (kept == text)
        return "";
    const char *copy = str_format(walk->arena, "%s/flags/%.32s", walk->filter.cache,
                                  digest_text(digest_of(bytes_of(kept))).hex);
    walk->failed |= !file_write_if_changed(copy, bytes_of(kept), walk->error);
    if (file_info(copy).stamp.modified_ns < clock_wall_ns() - TOUCH_INTERVAL_NS)
        file_touch(copy);
    return copy;
}

// A file that can't be read, or that names itself, is left for the compiler to report.
static const char *filter_file(Walk *walk, const char *path)
{
    bool follows = walk->filter.cache && walk->depth < FILE_DEPTH_LIMIT;
    const char *real = follows ? file_real_path(walk->arena, path) : NULL;
    if (!real)
        return path;
    const char *copy = map_get(&walk->copies, real);
    if (!copy) {
        map_put(walk->arena, &walk->copies, real, "");
        copy = make_copy(walk, path);
        map_put(walk->arena, &walk->copies, real, (void *)copy);
    }
    return *copy ? copy : path;
}

static const char *filter_flag(Walk *walk, const char *flag)
{
    if (is_unwanted(walk, flag))
        return NULL;
    const char *path = flag[0] == '@' ? filter_file(walk, flag + 1) : flag + 1;
    return path == flag + 1 ? flag : str_concat(walk->arena, "@", path);
}

static const char *filter_commas(Walk *walk, const char *list,
                                 const char *(*filter)(Walk *, const char *))
{
    StrList all = str_split(walk->arena, list, ","), kept = {0};
    bool changed = false;
    for (size_t i = 0; i < all.count; i++) {
        const char *item = filter(walk, all.items[i]);
        changed |= item != all.items[i];
        if (item)
            strlist_push(walk->arena, &kept, item);
    }
    return !changed ? list : kept.count ? strlist_join(walk->arena, kept, ",") : NULL;
}

// nvcc hands these to a shell, so an item can be quoted: ,"-m64","-fPIC"
static const char *filter_list(Walk *walk, const char *list)
{
    Arena *arena = walk->arena;
    Buffer kept = {0};
    bool changed = false;
    for (const char *rest = list; *rest;) {
        size_t gap = strspn(rest, "," SPACES), length = spelled_length(rest + gap, "," SPACES);
        const char *spelled = str_slice(arena, rest + gap, length), *flag = unquote(arena, spelled);
        const char *item = length ? filter_flag(walk, flag) : NULL;
        changed |= length && item != flag;
        if (item) {
            buffer_add(&kept, rest, kept.size ? gap : 0);
            buffer_add_text(&kept, item == flag ? spelled : quote(arena, item));
        }
        rest += gap + length;
    }
    const char *text = buffer_finish(&kept, arena);
    return !changed ? list : *text ? text : NULL;
}

static const char *filter_value(Walk *walk, Cargo cargo, const char *value)
{
    if (cargo == CARGO_FILES)
        return filter_commas(walk, value, filter_file);
    return cargo == CARGO_LIST ? filter_list(walk, value) : filter_flag(walk, value);
}

static const char *filter_word(Walk *walk, const char *word, Cargo cargo)
{
    if (is_unwanted(walk, word))
        return NULL;
    if (!cargo && !str_starts_any(word, LIST_PREFIXES))
        return filter_flag(walk, word);
    const char *value = word + strcspn(word, cargo ? "=" : ",");
    if (!*value++)
        return word;
    const char *kept =
        cargo ? filter_value(walk, cargo, value) : filter_commas(walk, value, filter_flag);
    if (kept == value)
        return word;
    return kept ? str_format(walk->arena, "%.*s%s", (int)(value - word), word, kept) : NULL;
}

// What becomes of each word.
static const char **filter_each(Walk *walk, StrList words)
{
    const char **results = ARENA_ARRAY(walk->arena, const char *, words.count);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        Cargo cargo = cargo_of(walk->arena, word);
        if (!cargo || strchr(word, '=') || i + 1 == words.count) {
            results[i] = filter_word(walk, word, cargo);
            continue;
        }
        i++;
        results[i] = is_unwanted(walk, word) ? NULL : filter_value(walk, cargo, words.items[i]);
        results[i - 1] = results[i] ? word : NULL;
    }
    return results;
}

// gcc and nvcc read quotes in different ways, so words that stay aren't spelled anew.
static const char *filter_text(Walk *walk, const char *text)
{
    Arena *arena = walk->arena;
    StrList spellings = {0}, words = {0}, kept = {0};
    for (const char *rest = text + strspn(text, SPACES); *rest; rest += strspn(rest, SPACES)) {
        const char *spelled = str_slice(arena, rest, spelled_length(rest, SPACES));
        strlist_push(arena, &spellings, spelled);
        strlist_push(arena, &words, unquote(arena, spelled));
        rest += strlen(spelled);
    }
    const char **results = filter_each(walk, words);
    bool changed = false;
    for (size_t i = 0; i < words.count; i++) {
        bool same = results[i] == words.items[i];
        changed |= !same;
        if (results[i])
            strlist_push(arena, &kept, same ? spellings.items[i] : quote(arena, results[i]));
    }
    return changed ? strlist_join(arena, kept, " ") : text;
}

static StrList filter_words(Walk *walk, StrList words)
{
    if (!walk->filter.patterns.count)
        return words;
    const char **results = filter_each(walk, words);
    StrList kept = {0};
    for (size_t i = 0; i < words.count; i++)
        if (results[i])
            strlist_push(walk->arena, &kept, results[i]);
    return kept;
}

StrList flag_filter_words(Arena *arena, StrList words, StrList patterns)
{
    return filter_words(&(Walk){arena, .filter = {.patterns = patterns}}, words);
}

bool flag_filter_arguments(Arena *arena, const FlagFilter *filter, StrList *arguments, Error *error)
{
    Walk walk = {arena, *filter, .error = error};
    *arguments = filter_words(&walk, *arguments);
    return !walk.failed;
}

bool flag_filter_command(Arena *arena, const FlagFilter *filter, StrList *command, Error *error)
{
    StrList rest = {command->items + 1, command->count - 1, command->count - 1}, kept = {0};
    if (!flag_filter_arguments(arena, filter, &rest, error))
        return false;
    strlist_push(arena, &kept, command->items[0]);
    strlist_extend(arena, &kept, rest);
    *command = kept;
    return true;
}

bool flag_filter_text(Arena *arena, const FlagFilter *filter, const char **text, Error *error)
{
    Walk walk = {arena, *filter, .error = error};
    *text = filter_text(&walk, *text);
    return !walk.failed;
}
