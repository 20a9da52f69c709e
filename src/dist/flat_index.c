#include "dist/flat_index.h"

#include "base/buffer.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

typedef struct FlatWriter {
    Arena *arena;
    const char *platform;
    Buffer text;
} FlatWriter;

static void add_line(FlatWriter *writer, const char *key, StrList values)
{
    for (size_t i = 0; i < values.count; i++) {
        buffer_format(&writer->text, "%s\t", i ? "" : key);
        // No file that Archway makes has such a name.
        for (const char *c = *values.items[i] ? values.items[i] : "?"; *c; c++)
            buffer_add_char(&writer->text, strchr("\t\r\n", *c) ? '?' : *c);
    }
    if (values.count)
        buffer_add_char(&writer->text, '\n');
}

static void add_value(FlatWriter *writer, const char *key, const char *value)
{
    add_line(writer, key, (StrList){&value, value != NULL, 1});
}

// An overlay's file works in the overlay's folder too, except on Windows.
static void add_places(FlatWriter *writer, const DistVariant *variant, const char *file,
                       StrList *places)
{
    Arena *arena = writer->arena;
    const char *installed = dist_installed_path(arena, writer->platform, variant, file);
    strlist_push(arena, places, path_relative(arena, writer->platform, installed));
    if (installed != file && !str_starts(writer->platform, "windows-"))
        strlist_push(arena, places, path_relative(arena, writer->platform, file));
}

// "gfx90a" for TensileLibrary_lazy_gfx90a.dat, or NULL.
static const char *processor_of_blas_index(Arena *arena, const char *name)
{
    const char *rest = str_after(name, "TensileLibrary_lazy_");
    rest = rest ? rest : str_after(name, "TensileLibrary_");
    return rest && str_starts(rest, "gfx") && str_ends(rest, ".dat")
               ? path_without_extension(arena, rest)
               : NULL;
}

// Data folders hold thousands of files, and each one listed costs a system call at every start.
static void add_needed_files(FlatWriter *writer, const DistVariant *variant)
{
    Arena *arena = writer->arena;
    for (size_t i = 0; i < variant->vendor_files.count; i++) {
        const char *file = variant->vendor_files.items[i], *name = path_name(file);
        const char *processor = processor_of_blas_index(arena, name);
        if (!processor && !str_ends(name, ".so") && !strstr(name, ".so.") &&
            !str_ends(name, ".dll"))
            continue;
        StrList values = {0};
        if (processor)
            strlist_push(arena, &values, processor);
        add_places(writer, variant, file, &values);
        add_line(writer, processor ? "need-data" : "need-file", values);
    }
}

// The run time of a toolkit needs a driver of its major release, whatever the device code is.
static const char *oldest_driver(Arena *arena, const DistVariant *variant)
{
    if (!variant->toolkit || !str_equal(variant->backend, "cuda"))
        return NULL;
    unsigned long major = strtoul(variant->toolkit, NULL, 10);
    return variant->min_driver && strtoul(variant->min_driver, NULL, 10) >= major
               ? variant->min_driver
               : str_format(arena, "%lu.0", major);
}

// Without the facts of each container, all images count as one, and PTX as the toolkit's own.
static void add_images(FlatWriter *writer, const DistVariant *variant)
{
    StrList images = {0};
    for (size_t i = 0; i < variant->images.count; i++) {
        const char *image = variant->images.items[i];
        const char *driver =
            str_starts(image, "compute_") && variant->toolkit ? variant->toolkit : "0";
        strlist_push(writer->arena, &images,
                     str_starts(image, "gfx") ? image
                                              : str_format(writer->arena, "%s@%s", image, driver));
    }
    add_line(writer, "need-code", images);
}

static void add_variant(FlatWriter *writer, const DistVariant *variant)
{
    Arena *arena = writer->arena;
    add_value(writer, "variant", variant->name);
    add_value(writer, "backend", variant->backend);
    add_value(writer, "toolkit", variant->toolkit);
    add_value(writer, "overlay", variant->overlay);
    for (size_t i = 0; i < variant->files.count; i++)
        add_value(writer, "file", path_relative(arena, writer->platform, variant->files.items[i]));
    add_line(writer, "need-cpu", variant->cpu);
    if (variant->jetpack)
        add_value(writer, "need-jetpack", str_format(arena, "%u", variant->jetpack));
    add_value(writer, "need-driver", oldest_driver(arena, variant));
    for (size_t i = 0; i < variant->device_needs.count; i++)
        add_line(writer, "need-code", str_split(arena, variant->device_needs.items[i], " "));
    if (!variant->device_needs.count)
        add_images(writer, variant);
    add_line(writer, "need-blas", variant->blas_targets);
    add_needed_files(writer, variant);
}

const char *flat_index_text(Arena *arena, const DistIndex *index)
{
    FlatWriter writer = {arena, index->platform, {0}};
    add_value(&writer, "archway-variants", "1");
    add_value(&writer, "platform", index->platform);
    for (size_t i = 0; i < index->variants.count; i++)
        if (!index->variants.items[i].is_common)
            add_variant(&writer, &index->variants.items[i]);
    buffer_add_text(&writer.text, "end\n");
    return buffer_finish(&writer.text, arena);
}
