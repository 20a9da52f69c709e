#include "compiler/link_facts.h"

#include "base/path.h"
#include "format/depfile.h"
#include "format/quoting.h"

#include <stdlib.h>
#include <string.h>

enum {
    LATER_GCC_RELEASES = 12
};

// The file that these name is written, not read.
static const char *const SIDE_OUTPUT_OPTIONS[] = {"-Map", "--Map", "--dependency-file",
                                                  "--out-implib", NULL};

void link_facts_path(LinkFacts *facts, const char *path)
{
    if (!*path || !map_add(facts->arena, &facts->seen, path))
        return;
    if (path_inside(path, facts->scratch))
        return;
    if (file_is_regular(path) || witness_lookup(facts->witness, path_folder(facts->arena, path),
                                                path_name(path)) == FILE_REGULAR)
        witness_file(facts->witness, path);
}

void link_facts_search(LinkFacts *facts, StrList folders, const char *const *names)
{
    for (size_t i = 0; i < folders.count; i++)
        for (const char *const *name = names; *name; name++)
            link_facts_path(facts, path_join(facts->arena, folders.items[i], *name));
}

typedef struct Pieces {
    Arena *arena;
    StrList list;
    Map last; // by real path: the last piece of each response file, which is read only once
} Pieces;

static void add_pieces(Pieces *pieces, StrList arguments);

static void add_response_file(Pieces *pieces, const char *path)
{
    Arena *arena = pieces->arena;
    const char *real = file_real_path(arena, path);
    if (!real)
        return;
    strlist_push(arena, &pieces->list, path);
    const char *last = map_get(&pieces->last, real);
    if (last) {
        strlist_push(arena, &pieces->list, last); // it may be an option whose value follows
        return;
    }
    map_put(arena, &pieces->last, real, (void *)path);
    Buffer text = {0};
    if (file_read(path, &text, NULL))
        add_pieces(pieces, split_response_file(arena, buffer_text(&text)));
    map_put(arena, &pieces->last, real, (void *)pieces->list.items[pieces->list.count - 1]);
    buffer_free(&text);
}

static void add_piece(Pieces *pieces, const char *piece)
{
    strlist_push(pieces->arena, &pieces->list, piece);
    for (const char *sign = strchr(piece, '='); sign; sign = strchr(sign + 1, '='))
        strlist_push(pieces->arena, &pieces->list, sign + 1);
    if (str_starts(piece, "-T") || str_starts(piece, "-R"))
        strlist_push(pieces->arena, &pieces->list, piece + 2);
    if (piece[0] == '@')
        add_response_file(pieces, piece + 1);
}

static void add_pieces(Pieces *pieces, StrList arguments)
{
    for (size_t i = 0; i < arguments.count; i++) {
        const char *argument = arguments.items[i];
        add_piece(pieces, argument);
        StrList listed =
            strchr(argument, ',') ? str_split(pieces->arena, argument, ",") : (StrList){0};
        for (size_t j = 0; j < listed.count; j++)
            add_piece(pieces, listed.items[j]);
    }
}

StrList link_argument_pieces(Arena *arena, StrList arguments)
{
    Pieces pieces = {.arena = arena};
    add_pieces(&pieces, arguments);
    return pieces.list;
}

static void pass_over_side_outputs(LinkFacts *facts, StrList pieces)
{
    bool expected = false;
    for (size_t i = 0; i < pieces.count; i++) {
        const char *piece = pieces.items[i];
        if (expected && piece[0] != '-')
            map_add(facts->arena, &facts->seen, piece);
        if (!str_equal(piece, "-Xlinker"))
            expected = str_starts_any(piece, SIDE_OUTPUT_OPTIONS);
    }
}

void link_facts_from_arguments(LinkFacts *facts, StrList arguments)
{
    StrList pieces = link_argument_pieces(facts->arena, arguments);
    pass_over_side_outputs(facts, pieces);
    for (size_t i = 0; i < pieces.count; i++)
        if (!map_get(&facts->seen, pieces.items[i]) && file_is_regular(pieces.items[i]))
            link_facts_path(facts, pieces.items[i]);
}

static void note_opened(LinkFacts *facts, const char *path)
{
    if (path_inside(path, facts->scratch))
        facts->optimised = true;
    else if (str_ends(path, ".o") && !map_get(&facts->seen, path))
        strlist_push_unique(facts->arena, &facts->start_files, path_name(path));
    link_facts_path(facts, path);
}

static const char *between(Arena *arena, const char *line, const char *prefix, const char *suffix)
{
    const char *rest = str_after(line, prefix);
    if (!rest || !str_ends(rest, suffix))
        return NULL;
    return str_slice(arena, rest, strlen(rest) - strlen(suffix));
}

// The path in a line about a file that was looked for, whether or not it was there.
static const char *sought_path(Arena *arena, const char *line)
{
    const char *path = between(arena, line, "attempt to open ", " failed");
    if (!path)
        path = str_after(line, "opened script file ");
    if (!path)
        path = str_after(line, "cannot find script file ");
    if (!path && str_starts(line, "found ") && strstr(line, " at "))
        path = strstr(line, " at ") + strlen(" at ");
    if (!path && strstr(line, ": mode "))
        path = str_slice(arena, line, (size_t)(strstr(line, ": mode ") - line));
    return path;
}

bool link_facts_from_trace(LinkFacts *facts, Bytes trace)
{
    bool in_script = false, opened_any = false;
    for (Bytes bytes; bytes_next_line(&trace, &bytes);) {
        bool rule = bytes.size > 8 && memcmp(bytes.data, "========", 8) == 0;
        in_script ^= rule;
        if (rule || in_script)
            continue;

        const char *line = str_slice(facts->arena, bytes.data, bytes.size);
        const char *opened = between(facts->arena, line, "attempt to open ", " succeeded");
        const char *sought = sought_path(facts->arena, line);
        if (opened)
            note_opened(facts, opened);
        else if (sought)
            link_facts_path(facts, sought);
        else if (line[0] != '(' && !map_get(&facts->seen, line) && file_is_regular(line))
            link_facts_path(facts, line); // a member of a thin archive
        opened_any |= opened != NULL;
    }
    return opened_any && !in_script;
}

bool link_facts_from_depfile(LinkFacts *facts, const char *path, StrList *files)
{
    Buffer text = {0};
    bool read =
        file_read(path, &text, NULL) && depfile_parse(facts->arena, buffer_bytes(&text), files);
    buffer_free(&text);
    for (size_t i = 0; i < files->count; i++)
        link_facts_path(facts, files->items[i]);
    return read;
}

// The driver passes a folder on to the linker only if it exists.
static void note_folder(LinkFacts *facts, const char *folder)
{
    size_t length = strlen(folder);
    const char *bare = str_slice(facts->arena, folder, length - str_ends(folder, "/"));
    const char *name = path_name(bare);
    if (*name && !str_equal(name, "..") && !str_equal(name, "."))
        witness_lookup(facts->witness, path_folder(facts->arena, bare), name);
}

// clang takes its start files and libraries from the newest gcc, in .../gcc/TARGET/RELEASE.
static void note_later_gcc_releases(LinkFacts *facts, const char *folder)
{
    char *end = NULL;
    unsigned long release = strtoul(path_name(folder), &end, 10);
    if (!release || *end || !strstr(folder, "/gcc/"))
        return;
    for (unsigned long later = release + 1; later <= release + LATER_GCC_RELEASES; later++)
        witness_lookup(facts->witness, path_folder(facts->arena, folder),
                       str_format(facts->arena, "%lu", later));
}

static StrList listed_folders(Arena *arena, Bytes text, const char *label)
{
    for (Bytes line; bytes_next_line(&text, &line);) {
        const char *list = str_after(str_slice(arena, line.data, line.size), label);
        if (list)
            return str_split(arena, list, ":");
    }
    return (StrList){0};
}

bool link_facts_from_driver(LinkFacts *facts, Bytes search_folders, const char *const *programs)
{
    Arena *arena = facts->arena;
    StrList program_folders = listed_folders(arena, search_folders, "programs: =");
    StrList library_folders = listed_folders(arena, search_folders, "libraries: =");
    link_facts_search(facts, program_folders, programs);

    StrList names = {0};
    strlist_extend(arena, &names, facts->start_files);
    strlist_push(arena, &names, "specs");
    strlist_push(arena, &names, NULL);
    link_facts_search(facts, library_folders, names.items);
    for (size_t i = 0; i < library_folders.count; i++) {
        note_folder(facts, library_folders.items[i]);
        note_later_gcc_releases(facts, library_folders.items[i]);
    }
    return program_folders.count && library_folders.count;
}
