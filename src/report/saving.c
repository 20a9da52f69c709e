#include "report/saving.h"

#include "format/packer.h"
#include "os/file.h"

enum {
    GZIP_LEVEL = 1 // a trace repeats itself so much that higher levels gain little
};

typedef struct Gzipped {
    PackStream stream;
    Buffer bytes;
} Gzipped;

static void add_packed(PackStream *stream, Bytes packed)
{
    buffer_add_bytes(&((Gzipped *)stream)->bytes, packed);
}

static Buffer gzip(Bytes content)
{
    Gzipped gzipped = {.stream = {.codec = CODEC_GZIP, .level = GZIP_LEVEL, .write = add_packed}};
    Workers *workers = workers_start(1);
    Packer *packer = packer_start(workers);
    packer_add(packer, &gzipped.stream, content);
    packer_end(packer, &gzipped.stream);
    packer_drain(packer);
    packer_free(packer);
    workers_stop(workers);
    return gzipped.bytes;
}

bool saving_write(const Timeline *timeline, const char *path, Bytes content, Error *error)
{
    const char *real = file_real_path(timeline->arena, path);
    if (real && map_get(&timeline->records, real))
        return error_usage(error, "the report is made from %s, so it can't go there", path);
    Buffer packed = str_ends(path, ".gz") ? gzip(content) : (Buffer){0};
    content = packed.size ? buffer_bytes(&packed) : content;
    // A pipe, a device or a link is written through, not replaced.
    bool written = file_info(path).type == FILE_SPECIAL
                       ? file_append(path, content, error)
                       : file_write(real ? real : path, content, error);
    buffer_free(&packed);
    return written;
}
