#include "manifest/variables.h"

#include "manifest/selector.h"
#include "manifest/values.h"

#include <string.h>

static const char *const names[] = {"variant", "backend", "platform", "exe",
                                    "name",    "version", NULL};

static const char *value_of(const char *name, const Manifest *manifest, const Variant *variant)
{
    const char *values[COUNT_OF(names)] = {
        variant->name,     manifest_backend_name(variant->backend),
        variant->platform, str_equal(platform_os(variant->platform), "windows") ? ".exe" : "",
        manifest->name,    manifest->version,
    };
    for (size_t i = 0; names[i]; i++)
        if (str_equal(names[i], name))
            return values[i];
    // The loader's own variable, common in run paths.
    return str_equal(name, "ORIGIN") ? "${ORIGIN}" : NULL;
}

static bool refuse(Arena *arena, Word word, const char *name, Error *error)
{
    if (str_equal(name, "version")) {
        manifest_error(error, word.at, "${version} is used, but the project has none");
        return error_hint(error, "add \"version: 1.0.0\" at the top level");
    }
    manifest_error(error, word.at, "unknown variable ${%s}", name);
    value_suggest(arena, name, names, error);
    return error_hint(error, "for the text itself, write $${%s}", name);
}

bool variables_expand(Arena *arena, const Manifest *manifest, const Variant *variant, Word *word,
                      Error *error)
{
    if (!strstr(word->text, "${"))
        return true;
    Buffer result = {0};
    for (const char *c = word->text; *c; c++) {
        if (str_starts(c, "$${")) {
            buffer_add_text(&result, "${");
            c += 2;
        } else if (str_starts(c, "${")) {
            size_t length = strcspn(c + 2, "}");
            const char *name = str_slice(arena, c + 2, length);
            const char *value = value_of(name, manifest, variant);
            c += 2 + length;
            if (!*c || !value) {
                buffer_free(&result);
                return *c ? refuse(arena, *word, name, error)
                          : manifest_error(error, word->at, "\"${\" has no closing \"}\"");
            }
            buffer_add_text(&result, value);
        } else {
            buffer_add_char(&result, *c);
        }
    }
    word->text = buffer_finish(&result, arena);
    return true;
}
