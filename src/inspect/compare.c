#include "inspect/compare.h"

#include "format/fatbin.h"
#include "inspect/listing.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    PTX_HEADER_LIMIT = 1024
};

typedef enum OutputKind {
    OUTPUT_OTHER,
    OUTPUT_OBJECT, // with device code
    OUTPUT_FATBIN,
    OUTPUT_CUBIN,
    OUTPUT_PTX,
} OutputKind;

typedef struct Output {
    OutputKind kind;
    Listing listing; // of all but the images
    FatbinImages images;
} Output;

static bool is_ptx(Bytes file)
{
    Bytes start = {file.data, file.size < PTX_HEADER_LIMIT ? file.size : PTX_HEADER_LIMIT};
    return bytes_find(start, "\n.version ") && bytes_find(start, "\n.target sm_");
}

static bool read_elf(Arena *arena, Bytes file, Output *output, Error *error)
{
    Elf elf;
    if (!elf_read(arena, file, &elf, error))
        return false;
    if (elf.machine == ELF_MACHINE_CUDA)
        output->kind = OUTPUT_CUBIN;
    for (size_t i = 0; i < elf.section_count; i++) {
        if (!fatbin_is_section(elf.sections[i].name))
            continue;
        output->kind = OUTPUT_OBJECT;
        if (!fatbin_read(arena, elf.sections[i].content, &output->images, error))
            return false;
    }
    return output->kind == OUTPUT_OTHER || listing_of_elf(arena, &elf, &output->listing, error);
}

static bool read_output(Arena *arena, Bytes file, Output *output, Error *error)
{
    if (elf_has_magic(file))
        return read_elf(arena, file, output, error);
    if (fatbin_has_magic(file)) {
        output->kind = OUTPUT_FATBIN;
        return fatbin_read(arena, file, &output->images, error);
    }
    if (is_ptx(file)) {
        output->kind = OUTPUT_PTX;
        listing_of_ptx(arena, file, &output->listing);
    }
    return true;
}

static bool list_image(Arena *arena, const FatbinImage *image, Listing *listing, Error *error)
{
    const char *header = str_format(arena, "container %zu version %u.%u flags %#" PRIx64,
                                    image->container, image->major, image->minor, image->flags);
    listing_add(arena, listing, "the entry's header", bytes_of(header), true);
    listing_add(arena, listing, "the entry's options", image->options, true);
    if (image->kind == FATBIN_LTO)
        return true;
    Bytes content;
    Elf cubin;
    if (!fatbin_unpack(arena, image, &content, error))
        return false;
    if (image->kind == FATBIN_CUBIN)
        return elf_read(arena, content, &cubin, error) &&
               listing_of_elf(arena, &cubin, listing, error);
    if (image->kind == FATBIN_PTX)
        listing_of_ptx(arena, content, listing);
    else
        listing_add(arena, listing, "the content", content, false);
    return true;
}

// Images can be large, so each pair has an arena of its own.
static const char *image_difference(Arena *arena, const FatbinImage *ours, const FatbinImage *plain)
{
    Arena scratch = {0};
    Listing our_parts = {0}, plain_parts = {0};
    Error error;
    bool readable = list_image(&scratch, ours, &our_parts, &error) &&
                    list_image(&scratch, plain, &plain_parts, &error);
    const char *where =
        readable ? listing_difference(&scratch, our_parts, plain_parts) : error.message;
    if (where)
        where = str_format(arena, "%s: %s", fatbin_image_name(arena, ours), where);
    arena_free(&scratch);
    return where;
}

static const char *image_names(Arena *arena, FatbinImages images)
{
    StrList names = {0};
    for (size_t i = 0; i < images.count; i++)
        strlist_push(arena, &names, fatbin_image_name(arena, &images.items[i]));
    return images.count ? strlist_join(arena, names, " ") : "no images";
}

static Comparison compare_images(Arena *arena, FatbinImages ours, FatbinImages plain)
{
    Comparison result = {0};
    const char *our_names = image_names(arena, ours), *plain_names = image_names(arena, plain);
    if (!str_equal(our_names, plain_names))
        result.where = str_format(arena, "it holds %s where the plain compiler's holds %s",
                                  our_names, plain_names);
    for (size_t i = 0; !result.where && i < ours.count; i++) {
        result.where = image_difference(arena, &ours.items[i], &plain.items[i]);
        if (ours.items[i].kind == FATBIN_LTO &&
            !bytes_equal(ours.items[i].stored, plain.items[i].stored))
            result.partial = true;
    }
    result.difference = result.where ? DIFFERENCE_DEVICE : DIFFERENCE_NONE;
    return result;
}

static Comparison different(Difference difference, const char *where)
{
    return (Comparison){.difference = difference, .where = where};
}

static Comparison compare_unequal(Arena *arena, Bytes our_file, Bytes plain_file)
{
    Output ours = {0}, plain = {0};
    Error error;
    if (!read_output(arena, our_file, &ours, &error))
        return different(DIFFERENCE_HOST, str_copy(arena, error.message));
    if (!read_output(arena, plain_file, &plain, &error))
        return different(DIFFERENCE_HOST,
                         str_concat(arena, "the plain compiler's output: ", error.message));
    if (ours.kind != plain.kind)
        return different(DIFFERENCE_HOST, "it is another kind of file than the plain compiler's");
    if (ours.kind == OUTPUT_OTHER) {
        listing_add(arena, &ours.listing, "the file", our_file, false);
        listing_add(arena, &plain.listing, "the file", plain_file, false);
    }
    const char *where = listing_difference(arena, ours.listing, plain.listing);
    if (!where)
        return compare_images(arena, ours.images, plain.images);
    bool device = ours.kind == OUTPUT_CUBIN || ours.kind == OUTPUT_PTX;
    return different(device ? DIFFERENCE_DEVICE : DIFFERENCE_HOST, where);
}

Comparison compare_outputs(Arena *arena, Bytes ours, Bytes plain)
{
    if (bytes_equal(ours, plain))
        return (Comparison){0};
    Arena scratch = {0};
    Comparison result = compare_unequal(&scratch, ours, plain);
    if (result.where) {
        char *line = str_copy(arena, result.where);
        for (char *c = line; *c; c++)
            if (!isprint((unsigned char)*c))
                *c = ' ';
        result.where = line;
    }
    arena_free(&scratch);
    return result;
}
