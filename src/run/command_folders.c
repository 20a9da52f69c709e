#include "run/command_folders.h"

#include "base/path.h"
#include "os/file.h"

#include <string.h>

typedef struct Scan {
    Arena *arena;
    StrList words; // the tool, then its arguments
    CommandFolders folders;
} Scan;

// ".." is the disk's: the folder before it may be a link.
static const char *resolve(const Scan *scan, const char *start, const char *path)
{
    const char *joined = path_join(scan->arena, start, path);
    const char *plain = path_normalise(scan->arena, joined);
    const char *real = file_real_path(scan->arena, joined);
    const char *plain_real = file_real_path(scan->arena, plain);
    return real && !(plain_real && str_equal(real, plain_real)) ? real : plain;
}

// The value of the word at `*at` if it is this option: "-C DIR", "-CDIR" or "--directory=DIR".
static const char *option_value(const Scan *scan, size_t *at, const char *option)
{
    const char *rest = str_after(scan->words.items[*at], option);
    if (!rest)
        return NULL;
    if (!*rest)
        return *at + 1 < scan->words.count ? scan->words.items[++*at] : NULL;
    if (str_starts(option, "--"))
        return *rest == '=' ? rest + 1 : NULL;
    return rest;
}

static bool holds(const Scan *scan, const char *folder, const char *name)
{
    return file_is_regular(path_join(scan->arena, folder, name));
}

static void scan_make(Scan *scan)
{
    const char *makefile = NULL, *value = NULL;
    for (size_t i = 1; i < scan->words.count; i++)
        if ((value = option_value(scan, &i, "-C")) ||
            (value = option_value(scan, &i, "--directory")))
            scan->folders.source = resolve(scan, scan->folders.source, value);
        else if ((value = option_value(scan, &i, "-f")) ||
                 (value = option_value(scan, &i, "--file")))
            makefile = value;
    if (makefile && holds(scan, scan->folders.source, makefile)) {
        scan->folders.build = scan->folders.source;
        scan->folders.source =
            resolve(scan, scan->folders.build, path_folder(scan->arena, makefile));
    }
}

static void scan_cmake(Scan *scan)
{
    const char *start = scan->folders.source, *value = NULL;
    for (size_t i = 1; i < scan->words.count && !str_equal(scan->words.items[i], "--"); i++) {
        const char *word = resolve(scan, start, scan->words.items[i]);
        if ((value = option_value(scan, &i, "-S"))) {
            scan->folders.source = resolve(scan, start, value);
        } else if ((value = option_value(scan, &i, "-B"))) {
            scan->folders.build = resolve(scan, start, value);
        } else if (holds(scan, word, "CMakeCache.txt")) {
            scan->folders.source = word;
            return;
        } else if (holds(scan, word, "CMakeLists.txt") &&
                   !str_starts(scan->words.items[i - 1], "--t")) {
            scan->folders.source = word;
            scan->folders.build = scan->folders.build ? scan->folders.build : start;
        }
    }
}

static bool is_output_option(const char *word)
{
    return str_among(word, (const char *const[]){"-w", "--wheel-dir", "-o", "--outdir", "--out-dir",
                                                 "-t", "--target", "-f", "--find-links", NULL});
}

static void scan_python(Scan *scan)
{
    const char *value = NULL;
    for (size_t i = 1; i < scan->words.count; i++) {
        const char *word = scan->words.items[i];
        if ((value = option_value(scan, &i, "--directory")) ||
            (value = option_value(scan, &i, "--project"))) {
            scan->folders.source = resolve(scan, scan->folders.source, value);
        } else if (is_output_option(word)) {
            i++;
        } else if (word[0] != '-') {
            // "../project[extra]", "../project/setup.py"
            const char *path = str_slice(scan->arena, word, strcspn(word, "["));
            path = resolve(scan, scan->folders.source, path);
            if (str_equal(path_name(path), "setup.py"))
                path = path_folder(scan->arena, path);
            if (holds(scan, path, "pyproject.toml") || holds(scan, path, "setup.py")) {
                scan->folders.source = path;
                return;
            }
        }
    }
}

static void scan_configure(Scan *scan)
{
    scan->folders.build = scan->folders.source;
    scan->folders.source =
        resolve(scan, scan->folders.build, path_folder(scan->arena, scan->words.items[0]));
}

// Passes over "env A=1", "nice" and "time".
static StrList without_prefixes(StrList command)
{
    static const char *const PREFIXES[] = {"env", "nice", "time", "nohup", NULL};
    while (command.count > 1 &&
           (str_among(path_name(command.items[0]), PREFIXES) || strchr(command.items[0], '='))) {
        command.items++;
        command.count--;
    }
    return command;
}

CommandFolders command_folders(Arena *arena, StrList command, const char *current)
{
    Scan scan = {.arena = arena, .words = without_prefixes(command), .folders.source = current};
    const char *tool = path_name(scan.words.items[0]);
    if (str_among(tool, (const char *const[]){"make", "gmake", "ninja", "samu", "meson", NULL}))
        scan_make(&scan);
    else if (str_equal(tool, "cmake"))
        scan_cmake(&scan);
    else if (str_equal(tool, "configure"))
        scan_configure(&scan);
    else if (str_starts_any(tool, (const char *const[]){"pip", "python", "uv", "pyproject-", NULL}))
        scan_python(&scan);
    return scan.folders;
}
