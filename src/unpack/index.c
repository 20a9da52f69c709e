// payloads.json, as package/payload.c writes it.
#include "unpack/internal.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define INDEX_NAME "payloads.json"

enum {
    INDEX_VERSION = 1,
    LARGEST_INDEX = 16 << 20
};
static const json_int_t LARGEST_FILE = 1LL << 40;

typedef struct IndexStream {
    ArchwayUnpacked *job;
    uint64_t offset;
    char *piece; // the parser asks for a kilobyte at a time
    size_t used, size;
} IndexStream;

static bool damaged(ArchwayUnpacked *job, const char *how)
{
    return archway_unpack_fail(job, ARCHWAY_UNPACK_BAD_PAYLOAD,
                               INDEX_NAME " in %s is damaged (%s); install the program again",
                               job->origin, how);
}

static size_t feed_parser(void *buffer, size_t room, void *context)
{
    IndexStream *stream = context;
    if (stream->used == stream->size) {
        int64_t count = archway_unpack_read(stream->job, INDEX_NAME, stream->offset, stream->piece,
                                            UNPACK_PIECE_SIZE);
        if (count < 0)
            return 0;
        stream->offset += (uint64_t)count;
        if (stream->offset > LARGEST_INDEX) {
            damaged(stream->job, "it is larger than 16 MB");
            return 0;
        }
        stream->used = 0;
        stream->size = (size_t)count;
    }
    size_t size = stream->size - stream->used < room ? stream->size - stream->used : room;
    memcpy(buffer, stream->piece + stream->used, size);
    stream->used += size;
    return size;
}

static bool stays_inside(const char *path)
{
    for (const char *part = path;; part++) {
        size_t length = strcspn(part, "/");
        if (length <= 2 && strspn(part, ".") >= length)
            return false;
        part += length;
        if (!*part)
            return part - path <= UNPACK_LONGEST_PATH;
    }
}

static bool is_wanted(const ArchwayUnpacked *job, const json_t *variants)
{
    for (size_t i = 0; job->variant && i < json_array_size(variants); i++) {
        const char *name = json_string_value(json_array_get(variants, i));
        if (name && !strcmp(name, job->variant))
            return true;
    }
    return !job->variant;
}

static bool add_file(ArchwayUnpacked *job, json_t *entry, SHA256_CTX *identity)
{
    const char *path, *digest;
    json_int_t size;
    int executable;
    json_t *variants;
    json_error_t error;
    if (json_unpack_ex(entry, &error, 0, "{s:s, s:I, s:s, s:b, s:o}", "path", &path, "size", &size,
                       "sha256", &digest, "executable", &executable, "variants", &variants) != 0)
        return damaged(job, error.text);
    if (!stays_inside(path))
        return damaged(job, "a path leaves the folder, or is too long");
    UnpackFile file = {.size = (uint64_t)size, .executable = executable};
    if (size < 0 || size > LARGEST_FILE || strlen(digest) != sizeof file.digest.hex - 1)
        return damaged(job, "a size or digest is impossible");
    if (!is_wanted(job, variants))
        return true;
    memcpy(file.digest.hex, digest, sizeof file.digest.hex);
    if (!(file.path = strdup(path)))
        return archway_unpack_out_of_memory(job);
    job->files[job->count++] = file;
    job->total_size += file.size;
    SHA256_Update(identity, path, strlen(path) + 1);
    SHA256_Update(identity, digest, sizeof file.digest.hex);
    SHA256_Update(identity, executable ? "x" : "-", 1);
    return true;
}

static bool decode(ArchwayUnpacked *job, const json_t *root)
{
    json_int_t version = json_integer_value(json_object_get(root, "version"));
    const json_t *files = json_object_get(root, "files");
    if (version > INDEX_VERSION)
        return archway_unpack_fail(job, ARCHWAY_UNPACK_BAD_PAYLOAD,
                                   INDEX_NAME " in %s was written by a newer Archway; "
                                              "use that one's libarchway-unpack",
                                   job->origin);
    if (version < 1 || !json_is_array(files))
        return damaged(job, "it has no version, or no files");
    if (!(job->files = calloc(json_array_size(files) + 1, sizeof *job->files)))
        return archway_unpack_out_of_memory(job);
    SHA256_CTX identity;
    SHA256_Init(&identity);
    for (size_t i = 0; i < json_array_size(files); i++)
        if (!add_file(job, json_array_get(files, i), &identity))
            return false;
    if (!job->count)
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_VARIANT, "there is no file of %s%s in %s",
                                   job->variant ? "the variant " : "any variant",
                                   job->variant ? job->variant : "", job->origin);

    const char *project = json_string_value(json_object_get(root, "project"));
    if (!*job->name)
        snprintf(job->name, sizeof job->name, "%s",
                 project && archway_unpack_is_name(project) ? project : "archway");
    snprintf(job->id, sizeof job->id, "%s-%.*s",
             job->variant && archway_unpack_is_name(job->variant) ? job->variant : "all",
             (int)UNPACK_ID_DIGITS, archway_unpack_finish_digest(&identity).hex);
    return true;
}

bool archway_unpack_read_index(ArchwayUnpacked *job)
{
    IndexStream stream = {.job = job, .piece = malloc(UNPACK_PIECE_SIZE)};
    if (!stream.piece)
        return archway_unpack_out_of_memory(job);
    json_error_t error;
    json_t *root = json_load_callback(feed_parser, &stream, 0, &error);
    bool read =
        job->status == ARCHWAY_UNPACK_OK && (root ? decode(job, root) : damaged(job, error.text));
    json_decref(root);
    free(stream.piece);
    return read;
}
