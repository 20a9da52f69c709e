// Writing a wheel. Members that don't change are copied as they are stored.
#include "base/path.h"
#include "format/zip_writer.h"
#include "os/file.h"
#include "package/wheel.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_SIZE = 64 << 10
};

typedef struct WheelWriter {
    Wheel *wheel;
    ZipWriter zip;
    Buffer record;
} WheelWriter;

static bool is_info(const char *name)
{
    size_t length = strcspn(name, "/"), suffix = strlen(".dist-info");
    return length >= suffix && memcmp(name + length - suffix, ".dist-info", suffix) == 0;
}

// By name, but the dist-info folder goes last, where installers that stream expect it.
static int compare_files(const void *a, const void *b)
{
    const char *left = ((const WheelFile *)a)->name, *right = ((const WheelFile *)b)->name;
    return is_info(left) != is_info(right) ? is_info(left) - is_info(right) : strcmp(left, right);
}

// The dist-info and data folders are named after the version.
static const char *new_name(const Wheel *wheel, const char *name)
{
    const char *rest = str_after(name, wheel->stem);
    if (!rest || !(str_starts(rest, ".dist-info/") || str_starts(rest, ".data/")))
        return name;
    return str_format(wheel->arena, "%s-%s%s", wheel->name.name, wheel->name.version, rest);
}

static bool is_executable(const WheelFile *file)
{
    return file->member ? file->member->mode & 0111 : file_info(file->bundled->source).executable;
}

static void add_text(WheelWriter *writer, const WheelFile *file, Bytes text)
{
    Digest digest = digest_of(text);
    zip_writer_add(&writer->zip, file->name, is_executable(file), text);
    wheel_record_add(&writer->record, file->name, &digest, text.size);
}

static void repack_member(WheelWriter *writer, const WheelFile *file)
{
    uint64_t size = file->member->size;
    PackStream *stream = zip_writer_begin(&writer->zip, file->name, is_executable(file), size);
    Unpacker unpacker = zip_unpacker(file->member);
    char piece[PIECE_SIZE];
    for (uint64_t done = 0; done < size; done += PIECE_SIZE) {
        Bytes bytes = {piece, size - done < PIECE_SIZE ? size - done : PIECE_SIZE};
        unpacker_read(&unpacker, piece, bytes.size); // reading the wheel has checked it
        packer_add(writer->zip.packer, stream, bytes);
    }
    packer_end(writer->zip.packer, stream);
    unpacker_free(&unpacker);
}

static void add_member(WheelWriter *writer, const WheelFile *file)
{
    if (writer->wheel->run->options->level)
        repack_member(writer, file);
    else
        zip_writer_copy(&writer->zip, file->name, file->member);
    wheel_record_add(&writer->record, file->name, &file->digest, file->member->size);
}

static void add_edited(WheelWriter *writer, const WheelFile *file, Bytes content, Edits edits)
{
    uint64_t size = edits_size(edits, content.size);
    PackStream *stream = zip_writer_begin(&writer->zip, file->name, is_executable(file), size);
    Hasher hasher;
    hasher_start(&hasher);
    char piece[PIECE_SIZE];
    for (uint64_t done = 0; done < size; done += PIECE_SIZE) {
        Bytes bytes = {piece, size - done < PIECE_SIZE ? size - done : PIECE_SIZE};
        edits_read(edits, content, done, piece, bytes.size);
        hasher_add(&hasher, bytes);
        packer_add(writer->zip.packer, stream, bytes);
    }
    packer_end(writer->zip.packer, stream);
    Digest digest = hasher_finish(&hasher);
    wheel_record_add(&writer->record, file->name, &digest, size);
}

static bool add_bundled(WheelWriter *writer, const WheelFile *file, Error *error)
{
    Arena arena = {0};
    Mapping mapping = {0};
    Edits edits = {0};
    bool strips = bundle_strips(&writer->wheel->bundle, file->bundled);
    const char *source = strips ? path_join(&arena, writer->wheel->scratch, ".archway-stripped")
                                : file->bundled->source;
    bool read = (!strips || bundle_strip(&arena, file->bundled, source, error)) &&
                mapping_open(&mapping, source, error) &&
                bundle_edits(&arena, file->bundled, mapping.bytes, &edits, error);
    if (read && file->member && !edits.count && !strips)
        add_member(writer, file);
    else if (read)
        add_edited(writer, file, mapping.bytes, edits);
    mapping_close(&mapping);
    arena_free(&arena);
    return read;
}

static bool add_file(WheelWriter *writer, const WheelFile *file, const char *info, Error *error)
{
    // The signatures were of the old RECORD.
    static const char *const DROPPED[] = {"RECORD", "RECORD.jws", "RECORD.p7s", NULL};
    const char *own = str_after(file->name, info);
    if (own && str_equal(own, "METADATA"))
        add_text(writer, file, writer->wheel->metadata);
    else if (own && str_equal(own, "WHEEL"))
        add_text(writer, file, writer->wheel->wheel_file);
    else if (file->text.size)
        add_text(writer, file, file->text);
    else if (file->bundled)
        return add_bundled(writer, file, error);
    else if (!own || !str_among(own, DROPPED))
        add_member(writer, file);
    return true;
}

bool wheel_write(Wheel *wheel, const char *path, Error *error)
{
    PackageRun *run = wheel->run;
    for (size_t i = 0; i < wheel->files.count; i++)
        wheel->files.items[i].name = new_name(wheel, wheel->files.items[i].name);
    qsort(wheel->files.items, wheel->files.count, sizeof(WheelFile), compare_files);

    Writer file = writer_open(path);
    WheelWriter writer = {.wheel = wheel,
                          .zip = {.arena = wheel->arena,
                                  .packer = run->packer,
                                  .file = &file,
                                  .level = packing_level(run->options, CODEC_DEFLATE),
                                  .time = run->time}};
    const char *info = new_name(wheel, str_concat(wheel->arena, wheel->stem, ".dist-info/"));
    bool added = true;
    for (size_t i = 0; added && i < wheel->files.count; i++)
        added = add_file(&writer, &wheel->files.items[i], info, error);
    const char *record = str_concat(wheel->arena, info, "RECORD");
    wheel_record_add(&writer.record, record, NULL, 0);
    zip_writer_add(&writer.zip, record, false, buffer_bytes(&writer.record));
    buffer_free(&writer.record);
    zip_writer_finish(&writer.zip);
    return writer_close(&file, added ? error : NULL) && added;
}
