// The randomly named folders in which Python's packaging tools build.
#include "store/roots.h"

#include "base/path.h"
#include "os/file.h"
#include "os/folder.h"

#include <fnmatch.h>
#include <string.h>

#define RANDOM_2 "[a-z0-9_][a-z0-9_]"
#define RANDOM_8 RANDOM_2 RANDOM_2 RANDOM_2 RANDOM_2 // from Python's tempfile
#define UV_TEMPORARY ".tmp??????"
#define UV_SOURCES "sdists-v[0-9]*"

typedef struct TemporaryKind {
    const char *pattern;      // one or more whole names in a path; the root ends with the last
    const char *alias;        // the same for every tool, so that they share results
    bool in_temporary_folder; // the name is too common to trust anywhere else
} TemporaryKind;

static const TemporaryKind KINDS[] = {
    {"pip-build-env-" RANDOM_8, "/archway/build-env", false},
    {"pip-req-build-" RANDOM_8, "/archway/source", false},
    {"pip-install-" RANDOM_8 "/*", "/archway/source", false},
    {"pip-wheel-" RANDOM_8 "/*", "/archway/source", false},
    {"pip-download-" RANDOM_8 "/*", "/archway/source", false},
    {"pip-modern-metadata-" RANDOM_8, "/archway/metadata", false},

    // python -m build
    {"build-env-" RANDOM_8, "/archway/build-env", true},
    {"build-via-sdist-" RANDOM_8 "/*", "/archway/source", false},

    {"builds-v[0-9]*/" UV_TEMPORARY, "/archway/build-env", false},
    {UV_SOURCES "/" UV_TEMPORARY "/*", "/archway/source", false},
    {UV_SOURCES "/path/*/*/src", "/archway/source", false},
    {UV_SOURCES "/url/*/*/src", "/archway/source", false},
    {UV_SOURCES "/pypi/*/*/*/src", "/archway/source", false},
    {UV_SOURCES "/index/*/*/*/*/src", "/archway/source", false},
    {"git-v[0-9]*/checkouts/*/*", "/archway/source", false},

    // scikit-build-core, setuptools' editable installs, meson-python
    {"tmp" RANDOM_8, "/archway/build", true},
    {"tmp" RANDOM_8 ".build-temp", "/archway/build", false},
    {"tmp" RANDOM_8 ".build-lib", "/archway/build-lib", false},
    {".mesonpy-" RANDOM_8, "/archway/build", false},
};

static bool is_temporary_folder(Arena *arena, const char *folder)
{
    const char *usual = path_normalise(arena, folder_temporary());
    if (str_equal(folder, usual))
        return true;
    const char *real = file_real_path(arena, usual);
    return real && str_equal(folder, real);
}

// Where the root ends, if one of this kind starts at `name`, just after a slash in `path`.
static const char *match(Arena *arena, const TemporaryKind *kind, const char *path,
                         const char *name)
{
    if (strncmp(name, kind->pattern, 3) != 0 ||
        fnmatch(kind->pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) != 0)
        return NULL;
    if (kind->in_temporary_folder &&
        !is_temporary_folder(arena, str_slice(arena, path, (size_t)(name - 1 - path))))
        return NULL;
    const char *end = name + strcspn(name, "/");
    for (const char *slash = strchr(kind->pattern, '/'); slash; slash = strchr(slash + 1, '/'))
        end += 1 + strcspn(end + 1, "/");
    return end[-1] == '/' ? NULL : end;
}

// A root at or below `folder` that holds `path` already hides the random name.
static bool is_covered(const Roots *roots, const char *folder, const char *path)
{
    for (size_t i = 0; i < roots->count; i++)
        if (path_inside(roots->items[i].path, folder) && path_inside(path, roots->items[i].path))
            return true;
    return false;
}

void roots_add_temporary(Arena *arena, Roots *roots, const char *path)
{
    if (!path_is_absolute(path))
        return;
    const char *deepest = path, *alias = NULL;
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/'))
        for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
            const char *end = match(arena, &KINDS[i], path, slash + 1);
            if (end && end > deepest) {
                deepest = end;
                alias = KINDS[i].alias;
            }
        }
    if (!alias)
        return;
    const char *folder = str_slice(arena, path, (size_t)(deepest - path));
    if (!is_covered(roots, folder, path))
        roots_add(roots, folder, roots_free_alias(arena, roots, alias));
}
