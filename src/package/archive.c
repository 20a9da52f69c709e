#include "package/archive.h"

#include "base/path.h"
#include "format/tar.h"
#include "format/zip_writer.h"

typedef struct TarWriter {
    PackageRun *run;
    PackStream *stream;
    Hasher *hasher; // or NULL
} TarWriter;

static void add_bytes(const TarWriter *tar, Bytes bytes)
{
    if (tar->hasher)
        hasher_add(tar->hasher, bytes);
    packer_add(tar->run->packer, tar->stream, bytes);
}

static bool add_item(const TarWriter *tar, const char *name, const Item *item, Error *error)
{
    TarEntry entry = {.name = name, .mode = 0755, .time = tar->run->time};
    if (item->type == FILE_FOLDER) {
        entry.type = TAR_FOLDER;
        entry.name = str_concat(tar->run->arena, name, "/");
    } else if (item->type == FILE_LINK) {
        entry.type = TAR_LINK;
        entry.target = item->target;
        entry.mode = 0777;
    } else {
        entry.type = TAR_FILE;
        entry.size = item->size;
        entry.mode = item->executable ? 0755 : 0644;
    }
    Buffer header = {0};
    tar_add_header(&header, &entry);
    add_bytes(tar, buffer_bytes(&header));
    buffer_free(&header);
    if (entry.type == TAR_FILE &&
        !packing_feed(tar->run, tar->stream, item->path, item->size, tar->hasher, error))
        return false;
    add_bytes(tar, tar_padding(entry.size));
    return true;
}

bool archive_write_tar(PackageRun *run, const ItemTree *tree, const char *prefix, const char *path,
                       Digest *unpacked, Error *error)
{
    FileStream *file = packing_file_stream(run, path, run->options->codec);
    Hasher hasher;
    hasher_start(&hasher);
    TarWriter tar = {run, &file->stream, unpacked ? &hasher : NULL};
    bool added = !*prefix || add_item(&tar, prefix, &(Item){.type = FILE_FOLDER}, error);
    for (size_t i = 0; added && i < tree->items.count; i++) {
        const Item *item = &tree->items.items[i];
        added = add_item(&tar, path_join(run->arena, prefix, item->name), item, error);
    }
    add_bytes(&tar, tar_end());
    packer_end(run->packer, tar.stream);
    if (unpacked)
        *unpacked = hasher_finish(&hasher);
    return packing_finish_file(run, file, added ? error : NULL) && added;
}

// Windows has no links that an archive could make, so a link's file is stored in its place.
static bool add_to_zip(PackageRun *run, ZipWriter *zip, const Item *item, Error *error)
{
    if (item->type == FILE_FOLDER)
        return true;
    FileInfo info = file_info(item->path);
    if (info.type != FILE_REGULAR)
        return error_set(error, "%s is a link, but not to a file, so a zip file can't hold it",
                         item->path);
    PackStream *stream = zip_writer_begin(zip, item->name, info.executable, info.stamp.size);
    bool fed = packing_feed(run, stream, item->path, info.stamp.size, NULL, error);
    packer_end(run->packer, stream);
    return fed;
}

static bool write_zip(PackageRun *run, const ItemTree *tree, const char *path, Error *error)
{
    Writer file = writer_open(path);
    ZipWriter zip = {.arena = run->arena,
                     .packer = run->packer,
                     .file = &file,
                     .level = packing_level(run->options, CODEC_DEFLATE),
                     .time = run->time};
    bool added = true;
    for (size_t i = 0; added && i < tree->items.count; i++)
        added = add_to_zip(run, &zip, &tree->items.items[i], error);
    zip_writer_finish(&zip);
    return writer_close(&file, added ? error : NULL) && added;
}

static bool write_archive(PackageRun *run, const Release *release, const ItemTree *tree,
                          Error *error)
{
    bool is_zip = release->platform && str_starts(release->platform, "windows");
    Codec codec = run->options->codec;
    StrList parts = {0};
    STRLIST_ADD(run->arena, &parts, release->stem, release->platform, tree->overlay);
    const char *name = str_concat(run->arena, strlist_join(run->arena, parts, "-"),
                                  is_zip                ? ".zip"
                                  : codec == CODEC_ZSTD ? ".tar.zst"
                                  : codec == CODEC_GZIP ? ".tar.gz"
                                                        : ".tar");
    const char *path;
    if (!packing_stage(run, (StagedPackage){.name = name}, &path, error))
        return false;
    return !path || (is_zip ? write_zip(run, tree, path, error)
                            : archive_write_tar(run, tree, "", path, NULL, error));
}

bool package_archives(PackageRun *run, Error *error)
{
    Releases releases = {0};
    if (!contents_read(run, &releases, error))
        return false;
    for (size_t i = 0; i < releases.count; i++)
        for (size_t j = 0; j < releases.items[i].trees.count; j++)
            if (!write_archive(run, &releases.items[i], &releases.items[i].trees.items[j], error))
                return false;
    return true;
}
