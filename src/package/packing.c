#include "package/packing.h"

#include "format/deflate.h"
#include "os/file.h"

enum {
    USUAL_DEFLATE_LEVEL = 6, // libdeflate's 6 packs GPU libraries as tightly as gzip's 9
    USUAL_ZSTD_LEVEL = 9
};

const char *packing_staged_path(const PackageRun *run, const char *name)
{
    return str_format(run->arena, "%s/new/%s", run->staging, name);
}

bool packing_stage(PackageRun *run, StagedPackage package, const char **path, Error *error)
{
    for (size_t i = 0; i < run->staged.count; i++)
        if (str_equal(run->staged.items[i].name, package.name))
            return error_set(error, "two packages would be named %s", package.name);
    VEC_PUSH(run->arena, &run->staged, package);
    *path = run->options->dry_run ? NULL : packing_staged_path(run, package.name);
    return true;
}

const char *packing_scratch(const PackageRun *run, const char *name)
{
    return str_format(run->arena, "%s/scratch/%s", run->staging, name);
}

int packing_level(const PackageOptions *options, Codec codec)
{
    if (!options->level)
        return codec == CODEC_ZSTD ? USUAL_ZSTD_LEVEL : USUAL_DEFLATE_LEVEL;
    // One run can make zstd archives for Linux and zip files for Windows.
    return codec == CODEC_ZSTD || options->level < DEFLATE_HIGHEST_LEVEL ? options->level
                                                                         : DEFLATE_HIGHEST_LEVEL;
}

static void open_file(PackStream *stream)
{
    Writer *file = &((FileStream *)stream)->file;
    *file = writer_open(file->path);
}

static void write_file(PackStream *stream, Bytes packed)
{
    writer_add(&((FileStream *)stream)->file, packed);
}

static void close_file(PackStream *stream)
{
    writer_close(&((FileStream *)stream)->file, NULL);
}

FileStream *packing_file_stream(PackageRun *run, const char *path, Codec codec)
{
    FileStream *stream = ARENA_NEW(run->arena, FileStream);
    stream->stream = (PackStream){.codec = codec,
                                  .level = packing_level(run->options, codec),
                                  .began = open_file,
                                  .write = write_file,
                                  .ended = close_file};
    stream->file = (Writer){.path = path, .descriptor = -1};
    return stream;
}

bool packing_finish_file(PackageRun *run, FileStream *stream, Error *error)
{
    packer_drain(run->packer);
    return writer_close(&stream->file, error);
}

typedef struct Feed {
    Packer *packer;
    PackStream *stream;
    Hasher *hasher;
    uint64_t size;
} Feed;

static void feed_piece(void *context, Bytes piece)
{
    Feed *feed = context;
    feed->size += piece.size;
    if (feed->hasher)
        hasher_add(feed->hasher, piece);
    packer_add(feed->packer, feed->stream, piece);
}

bool packing_feed(PackageRun *run, PackStream *stream, const char *path, uint64_t size,
                  Hasher *hasher, Error *error)
{
    Feed feed = {run->packer, stream, hasher, 0};
    FileStamp before = file_info(path).stamp;
    if (!file_stream(path, feed_piece, &feed, error))
        return false;
    if (feed.size == size && stamp_equal(before, file_info(path).stamp))
        return true;
    error_set(error, "%s changed while it was being packed", path);
    return error_hint(error, "let the build end, then try again");
}

static void hash_piece(void *hasher, Bytes piece)
{
    hasher_add(hasher, piece);
}

bool packing_digest_file(const char *path, Digest *digest, Error *error)
{
    Hasher hasher;
    hasher_start(&hasher);
    bool read = file_stream(path, hash_piece, &hasher, error);
    *digest = hasher_finish(&hasher);
    return read;
}
