#include "store/toolkit_roots.h"

#include "base/path.h"
#include "os/mapping.h"

#include <string.h>

// Larger tools are searched only for their own toolkit's folder: any clang names /usr/local/cuda.
enum {
    LARGEST_DRIVER = 4 << 20
};

static const struct {
    const char *sign; // a file that its top folder has
    const char *alias;
    bool only_for_compiler;
} KINDS[] = {
    {"bin/nvcc.profile", "/archway/cuda", false}, {"bin/hipconfig", "/archway/rocm", false},
    {"amdgcn/bitcode", "/archway/rocm", false},   {"lib/gcc", "/archway/compiler", true},
    {"lib64/gcc", "/archway/compiler", true},     {"lib/clang", "/archway/compiler", true},
};

typedef struct Toolkit {
    const char *top, *real_top; // NULL: there is none
    const char *alias;
} Toolkit;

// What the system's own compilers search by absolute paths must stay as it is.
static bool is_system_folder(const char *folder)
{
    return !folder[0] || str_equal(folder, "/") ||
           (path_inside(folder, "/usr") && !str_starts(folder, "/usr/local/"));
}

static bool may_follow_top(const char *rest)
{
    static const char *const NAMES[] = {"/bin",   "/targets", "/include", "/lib",
                                        "/lib64", "/llvm",    "/amdgcn",  NULL};
    for (const char *const *name = NAMES; *name; name++)
        if (path_inside(rest, *name))
            return true;
    return !rest[0] || str_equal(rest, "/");
}

static const char *alias_of(Arena *arena, const char *top, bool is_compiler)
{
    if (is_system_folder(top) || !str_equal(top, path_normalise(arena, top)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++)
        if ((is_compiler || !KINDS[i].only_for_compiler) &&
            file_exists(path_join(arena, top, KINDS[i].sign)))
            return KINDS[i].alias;
    return NULL;
}

// The outermost: ROCm has a clang inside it.
static Toolkit search(Arena *arena, const char *path, bool is_compiler)
{
    for (const char *rest = path; *rest;) {
        rest += 1 + strcspn(rest + 1, "/");
        if (!may_follow_top(rest))
            continue;
        const char *top = str_slice(arena, path, (size_t)(rest - path));
        const char *alias = alias_of(arena, top, is_compiler);
        const char *real = alias ? file_real_path(arena, top) : NULL;
        if (real && !is_system_folder(real))
            return (Toolkit){top, real, alias};
    }
    return (Toolkit){0};
}

// Worked out once, since a build names the same few folders for each of its sources.
static const Toolkit *toolkit_of(Files *files, const char *path, bool is_compiler)
{
    Arena *arena = files_arena(files);
    Hasher question;
    hasher_start(&question);
    hasher_add(&question, bytes_of(is_compiler ? "toolkit of compiler " : "toolkit of path "));
    hasher_add(&question, bytes_of(path));
    void **note = files_note(files, hasher_finish(&question));
    if (!*note) {
        Toolkit found = search(arena, path, is_compiler);
        const char *real = is_compiler && !found.top ? file_real_path(arena, path) : NULL;
        if (real)
            found = search(arena, real, true);
        *note = arena_copy(arena, &found, sizeof found);
    }
    return *note;
}

static void add(Files *files, Roots *roots, const char *path, bool is_compiler)
{
    if (!path_is_absolute(path) || roots_cover(roots, path))
        return;
    const Toolkit *toolkit = toolkit_of(files, path, is_compiler);
    if (toolkit->top && !roots_cover(roots, toolkit->top))
        roots_add_toolkit(roots, toolkit->top, toolkit->real_top,
                          roots_free_alias(files_arena(files), roots, toolkit->alias));
}

void toolkit_roots_add(Files *files, Roots *roots, const char *path)
{
    add(files, roots, path, false);
}

void toolkit_roots_add_compiler(Files *files, Roots *roots, const char *compiler)
{
    add(files, roots, compiler, true);
}

// By either of the toolkit's two paths.
static bool holds(const Roots *toolkits, size_t index, const char *path)
{
    const Root *pair = &toolkits->items[index - index % 2];
    return path_inside(path, pair[0].path) || path_inside(path, pair[1].path);
}

void toolkit_roots_pin_if_named(Arena *arena, Facts *facts, const Roots *roots, const char *path)
{
    Roots toolkits = roots_of_toolkits(roots);
    Mapping content;
    if (!toolkits.count || !mapping_open(&content, path, NULL))
        return;
    for (size_t i = 0; i < toolkits.count; i++)
        if ((content.bytes.size <= LARGEST_DRIVER || holds(&toolkits, i, path)) &&
            bytes_find(content.bytes, toolkits.items[i].path))
            facts_pin_root(arena, facts, &toolkits.items[i]);
    mapping_close(&content);
}

void toolkit_roots_pin_others(Arena *arena, Facts *facts, const Roots *roots, const char *path)
{
    Roots toolkits = roots_of_toolkits(roots);
    for (size_t i = 0; i < toolkits.count; i++)
        if (!path || !holds(&toolkits, i, path))
            facts_pin_root(arena, facts, &toolkits.items[i]);
}
