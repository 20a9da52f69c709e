#include "dist/index.h"

#include "base/path.h"
#include "dist/flat_index.h"
#include "dist/index_rules.h"
#include "format/json_text.h"
#include "os/folder.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_INDEX = 64 << 20
};

StrList dist_platforms(Arena *arena, const char *dist)
{
    StrList platforms = {0};
    FolderEntries entries = {0};
    if (!folder_list(arena, dist, &entries, NULL))
        return platforms;
    for (size_t i = 0; i < entries.count; i++)
        if (file_is_regular(dist_index_path(arena, dist, entries.items[i].name)))
            strlist_push(arena, &platforms, entries.items[i].name);
    return platforms;
}

const char *dist_index_path(Arena *arena, const char *dist, const char *platform)
{
    return str_format(arena, "%s/%s/" DIST_INDEX_NAME, dist, platform);
}

static const char *read_text(Arena *arena, const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? str_copy(arena, text) : NULL;
}

// The file lists paths from its own folder, so that the folder can be shipped alone.
static bool resolve_files(Arena *arena, const char *platform, StrList files)
{
    for (size_t i = 0; i < files.count; i++) {
        const char *path = path_normalise(arena, path_join(arena, platform, files.items[i]));
        if (path_is_absolute(path) || path_inside(path, "..") || str_equal(path, "."))
            return false;
        files.items[i] = path;
    }
    return true;
}

static bool read_shipping(Arena *arena, const json_t *object, const char *platform,
                          DistVariant *variant)
{
    variant->overlay = read_text(arena, object, "overlay");
    variant->min_driver = read_text(arena, object, "min_driver");
    return !(variant->overlay && strchr(variant->overlay, '/')) &&
           json_get_texts(arena, object, "images", &variant->images) &&
           json_get_texts(arena, object, "device_needs", &variant->device_needs) &&
           json_get_texts(arena, object, "blas_targets", &variant->blas_targets) &&
           json_get_texts(arena, object, "external", &variant->external) &&
           index_rules_decode(arena, json_object_get(object, "bundle"), &variant->bundle) &&
           json_get_texts(arena, object, "vendor_files", &variant->vendor_files) &&
           resolve_files(arena, platform, variant->vendor_files);
}

static bool read_variants(Arena *arena, const json_t *array, DistIndex *index)
{
    for (size_t i = 0; i < json_array_size(array); i++) {
        const json_t *object = json_array_get(array, i);
        DistVariant variant = {.name = read_text(arena, object, "name"),
                               .backend = read_text(arena, object, "backend"),
                               .toolkit = read_text(arena, object, "toolkit")};
        variant.jetpack = (unsigned)json_integer_value(json_object_get(object, "jetpack"));
        if (!variant.name || !variant.backend ||
            !json_get_texts(arena, object, "cpu", &variant.cpu) ||
            !json_get_texts(arena, object, "archs", &variant.archs) ||
            !json_get_texts(arena, object, "files", &variant.files) ||
            !resolve_files(arena, index->platform, variant.files) ||
            !read_shipping(arena, object, index->platform, &variant))
            return false;
        VEC_PUSH(arena, &index->variants, variant);
    }
    return json_is_array(array);
}

static bool read_common(Arena *arena, json_t *object, DistIndex *index)
{
    if (!object)
        return true;
    json_t *array = json_pack("[O]", object);
    bool read = read_variants(arena, array, index);
    json_decref(array);
    if (read)
        index->variants.items[index->variants.count - 1].is_common = true;
    return read;
}

static bool decode(Arena *arena, const char *path, const json_t *root, DistIndex *index,
                   Error *error)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    if (version > DIST_INDEX_VERSION) {
        error_set(error, "%s was written by a newer Archway", path);
        return error_hint(error, "use that one, or delete the folder that holds the file");
    }
    index->project = read_text(arena, root, "project");
    index->project_version = read_text(arena, root, "project_version");
    if (version < 1 || !read_variants(arena, json_object_get(root, "variants"), index) ||
        !read_common(arena, json_object_get(root, "common"), index)) {
        error_set(error, "%s is damaged, or isn't Archway's", path);
        return error_hint(error, "delete it, and the next build writes a new one");
    }
    return true;
}

bool dist_index_read(Arena *arena, const char *dist, const char *platform, DistIndex *index,
                     Error *error)
{
    *index = (DistIndex){.platform = platform};
    const char *path = dist_index_path(arena, dist, platform);
    if (!file_exists(path))
        return true;

    if (file_info(path).stamp.size > LARGEST_INDEX)
        return error_set(error, "%s is larger than %d MB", path, LARGEST_INDEX >> 20);

    Buffer text = {0};
    bool read = file_read(path, &text, error);
    if (read) {
        json_t *root = json_loadb(buffer_text(&text), text.size, 0, NULL);
        read = decode(arena, path, root, index, error);
        json_decref(root);
    }
    buffer_free(&text);
    return read;
}

static StrList from_platform(Arena *arena, const char *platform, StrList files)
{
    StrList relative = {0};
    for (size_t i = 0; i < files.count; i++)
        strlist_push(arena, &relative, path_relative(arena, platform, files.items[i]));
    return relative;
}

static json_t *encode_variant(Arena *arena, const char *platform, const DistVariant *variant)
{
    json_t *object =
        json_pack("{s:s, s:s, s:o, s:s*, s:o*, s:o*}", "name", variant->name, "backend",
                  variant->backend, "cpu", json_of_texts(variant->cpu), "toolkit", variant->toolkit,
                  "archs", variant->toolkit ? json_of_texts(variant->archs) : NULL, "jetpack",
                  variant->jetpack ? json_integer(variant->jetpack) : NULL);
    json_put_texts(object, "images", variant->images);
    json_object_set_new(object, "min_driver", json_string(variant->min_driver));
    json_put_texts(object, "device_needs", variant->device_needs);
    json_put_texts(object, "blas_targets", variant->blas_targets);
    json_put_texts(object, "external", variant->external);
    json_object_set_new(object, "bundle", index_rules_encode(&variant->bundle));
    json_object_set_new(object, "overlay", json_string(variant->overlay));
    json_object_set_new(object, "files",
                        json_of_texts(from_platform(arena, platform, variant->files)));
    json_put_texts(object, "vendor_files", from_platform(arena, platform, variant->vendor_files));
    return object;
}

bool dist_index_write(Arena *arena, const char *dist, const DistIndex *index, Error *error)
{
    json_t *root = json_object();
    json_object_set_new(root, "version", json_integer(DIST_INDEX_VERSION));
    // jansson leaves out a NULL, and a project named after a folder that isn't UTF-8.
    json_object_set_new(root, "project", json_string(index->project));
    json_object_set_new(root, "project_version", json_string(index->project_version));
    json_object_set_new(root, "platform", json_string(index->platform));
    json_t *variants = json_array();
    for (size_t i = 0; i < index->variants.count; i++) {
        json_t *entry = encode_variant(arena, index->platform, &index->variants.items[i]);
        if (index->variants.items[i].is_common)
            json_object_set_new(root, "common", entry);
        else
            json_array_append_new(variants, entry);
    }
    json_object_set_new(root, "variants", variants);

    const char *path = dist_index_path(arena, dist, index->platform);
    char *text = json_dumps(root, JSON_INDENT(2));
    json_decref(root);
    if (!text)
        return error_set(error, "can't write %s: out of memory", path);
    bool written = file_write_if_changed(path, bytes_of(str_concat(arena, text, "\n")), error);
    free(text);
    const char *flat = str_format(arena, "%s/%s/" DIST_FLAT_INDEX_NAME, dist, index->platform);
    return written && file_write_if_changed(flat, bytes_of(flat_index_text(arena, index)), error);
}

StrList dist_index_files(Arena *arena, const char *platform)
{
    StrList files = {0};
    STRLIST_ADD(arena, &files, path_join(arena, platform, DIST_FLAT_INDEX_NAME),
                path_join(arena, platform, DIST_INDEX_NAME));
    return files;
}

bool dist_index_remove(Arena *arena, const char *dist, const char *platform, Error *error)
{
    StrList files = dist_index_files(arena, platform);
    for (size_t i = 0; i < files.count; i++)
        if (!dist_remove_file(arena, dist, files.items[i], error))
            return false;
    return true;
}

const DistVariant *dist_index_find(const DistIndex *index, const char *name)
{
    for (size_t i = 0; i < index->variants.count; i++)
        if (str_equal(index->variants.items[i].name, name))
            return &index->variants.items[i];
    return NULL;
}

StrList dist_variant_files(Arena *arena, const DistVariant *variant)
{
    StrList files = {0};
    strlist_extend(arena, &files, variant->files);
    strlist_extend(arena, &files, variant->vendor_files);
    return files;
}

bool dist_variant_has_wheel(const DistVariant *variant)
{
    for (size_t i = 0; i < variant->files.count; i++)
        if (str_ends(variant->files.items[i], ".whl"))
            return true;
    return false;
}

const char *dist_overlay_folder(Arena *arena, const char *platform, const char *overlay)
{
    return overlay ? str_format(arena, "%s-%s", platform, overlay) : platform;
}

// "/lib/x.so" for a file in the variant's overlay, or NULL.
static const char *within_overlay(const char *platform, const DistVariant *variant,
                                  const char *file)
{
    const char *rest = variant->overlay ? str_after(file, platform) : NULL;
    return rest && *rest == '-' ? path_inside(rest + 1, variant->overlay) : NULL;
}

const char *dist_file_overlay(const char *platform, const DistVariant *variant, const char *file)
{
    return within_overlay(platform, variant, file) ? variant->overlay : NULL;
}

const char *dist_installed_path(Arena *arena, const char *platform, const DistVariant *variant,
                                const char *file)
{
    const char *rest = within_overlay(platform, variant, file);
    return rest ? str_concat(arena, platform, rest) : file;
}

bool dist_remove_file(Arena *arena, const char *dist, const char *file, Error *error)
{
    const char *path = path_join(arena, dist, file);
    FileType type = file_link_info(path).type;
    // A folder of that name is someone else's.
    if (type != FILE_ABSENT && type != FILE_FOLDER && !file_remove(path))
        return error_system(error, "can't remove %s", path);
    do
        path = path_folder(arena, path);
    while (path_inside(path, dist) && folder_remove_if_empty(path));
    return true;
}
