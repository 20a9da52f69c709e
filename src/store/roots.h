// Folders whose place must not matter to a key: a checkout, or one of pip's random folders.
// A "portable" path or text has a token where a root's path stood.
#pragma once

#include "base/buffer.h"

enum {
    ROOTS_LIMIT = 16
};

// A toolkit takes two places in the list: as it was named, then with links resolved, if only to the
// same path. Compilers use both, and keys take them for one.
typedef enum RootKind {
    ROOT_FOLDER,
    ROOT_TOOLKIT,
    ROOT_REAL_TOOLKIT
} RootKind;

typedef struct Root {
    const char *path;  // absolute, with no final slash
    const char *alias; // what stands for it in objects: "." for the first base folder
    RootKind kind;
} Root;

// A zeroed Roots maps nothing, and so does NULL.
typedef struct Roots {
    Root items[ROOTS_LIMIT];
    size_t count;
} Roots;

// Ignores a repeat, one too many, and a path that compilers can't map.
void roots_add(Roots *roots, const char *path, const char *alias);
void roots_add_toolkit(Roots *roots, const char *path, const char *real_path, const char *alias);
// If `path` lies in a randomly named build folder of pip, uv or Python, makes that a root.
void roots_add_temporary(Arena *arena, Roots *roots, const char *path);

// `wanted`, with a number after it if a root has that alias.
const char *roots_free_alias(Arena *arena, const Roots *roots, const char *wanted);
Roots roots_of_toolkits(const Roots *roots);
bool roots_cover(const Roots *roots, const char *path);

const char *roots_portable(Arena *arena, const Roots *roots, const char *path);
const char *roots_local(Arena *arena, const Roots *roots, const char *portable);
// The path as objects name it.
const char *roots_aliased(Arena *arena, const Roots *roots, const char *path);

// Where in a text paths are looked for.
typedef enum TextForm {
    FORM_OPAQUE,   // nowhere
    FORM_MESSAGES, // anywhere
    FORM_DEPFILE,  // anywhere, with Make's escapes
    FORM_MARKERS,  // in the line markers of preprocessed source
} TextForm;

void roots_portable_text(const Roots *roots, TextForm form, Bytes text, Buffer *out);
void roots_local_text(const Roots *roots, TextForm form, Bytes text, Buffer *out);
