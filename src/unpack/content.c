// One file's bytes: inflated in pieces, and checked against the index.
#include "unpack/internal.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>
#include <zlib.h>

enum {
    GZIP_ONLY = MAX_WBITS + 16
};

typedef struct Inflation {
    ArchwayUnpacked *job;
    const UnpackFile *file;
    char name[UNPACK_LONGEST_PATH + sizeof ".gz"];
    z_stream stream;
    SHA256_CTX hash;
    uint64_t read, made;
    unsigned char packed[UNPACK_PIECE_SIZE], plain[UNPACK_PIECE_SIZE];
} Inflation;

int64_t archway_unpack_read(ArchwayUnpacked *job, const char *name, uint64_t offset, void *buffer,
                            size_t size)
{
    int64_t count = job->reader(job->context, name, offset, buffer, size);
    if (count >= 0 && (uint64_t)count <= size)
        return count;
    errno = count < 0 && count >= -INT16_MAX ? (int)-count : EIO;
    archway_unpack_fail(job, ARCHWAY_UNPACK_BAD_PAYLOAD, "can't read %s in %s: %m", name,
                        job->origin);
    return -1;
}

UnpackDigest archway_unpack_finish_digest(SHA256_CTX *hash)
{
    unsigned char bytes[SHA256_DIGEST_LENGTH];
    UnpackDigest digest;
    SHA256_Final(bytes, hash);
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(digest.hex + 2 * i, 3, "%02x", bytes[i]);
    return digest;
}

static bool digest_fits(const UnpackFile *file, SHA256_CTX *hash)
{
    return !strcmp(archway_unpack_finish_digest(hash).hex, file->digest.hex);
}

static bool damaged(const Inflation *work, const char *how)
{
    return archway_unpack_fail(work->job, ARCHWAY_UNPACK_BAD_PAYLOAD,
                               "%s in %s %s; install the program again", work->name,
                               work->job->origin, how);
}

static bool write_all(int output, const unsigned char *data, size_t size)
{
    while (size) {
        ssize_t count = TEMP_FAILURE_RETRY(write(output, data, size));
        if (count < 0)
            return false;
        data += count;
        size -= (size_t)count;
    }
    return true;
}

static bool refill(Inflation *work)
{
    int64_t count =
        archway_unpack_read(work->job, work->name, work->read, work->packed, sizeof work->packed);
    if (count <= 0)
        return count == 0 && damaged(work, "is cut short");
    work->read += (uint64_t)count;
    work->stream.next_in = work->packed;
    work->stream.avail_in = (uInt)count;
    return true;
}

// zlib holds the last eight bytes back until all output is taken, so no input means it needs more.
static bool inflate_all(Inflation *work, int output)
{
    for (int result = Z_OK; result != Z_STREAM_END;) {
        if (!work->stream.avail_in && !refill(work))
            return false;
        work->stream.next_out = work->plain;
        work->stream.avail_out = sizeof work->plain;
        result = inflate(&work->stream, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return archway_unpack_out_of_memory(work->job);
        if (result != Z_OK && result != Z_STREAM_END)
            return damaged(work, "is damaged");
        size_t size = sizeof work->plain - work->stream.avail_out;
        work->made += size;
        if (work->made > work->file->size)
            break;
        SHA256_Update(&work->hash, work->plain, size);
        if (!write_all(output, work->plain, size))
            return archway_unpack_fail(work->job, ARCHWAY_UNPACK_NO_PLACE, "can't write %s: %m",
                                       work->file->path);
    }
    return (work->made == work->file->size && digest_fits(work->file, &work->hash)) ||
           damaged(work, "isn't the file that payloads.json describes");
}

bool archway_unpack_inflate(ArchwayUnpacked *job, const UnpackFile *file, int output)
{
    // A write beyond this limit would end the process.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size > limit.rlim_cur)
        return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_PLACE,
                                   "%s is larger than \"ulimit -f\" allows", file->path);
    Inflation *work = calloc(1, sizeof *work);
    if (!work || inflateInit2(&work->stream, GZIP_ONLY) != Z_OK) {
        free(work);
        return archway_unpack_out_of_memory(job);
    }
    work->job = job;
    work->file = file;
    snprintf(work->name, sizeof work->name, "%s.gz", file->path);
    SHA256_Init(&work->hash);
    bool whole = inflate_all(work, output);
    inflateEnd(&work->stream);
    free(work);
    return whole;
}

bool archway_unpack_has_content(const UnpackFile *file, int input)
{
    char *piece = malloc(UNPACK_PIECE_SIZE);
    SHA256_CTX hash;
    SHA256_Init(&hash);
    ssize_t count = -1;
    while (piece && (count = TEMP_FAILURE_RETRY(read(input, piece, UNPACK_PIECE_SIZE))) > 0)
        SHA256_Update(&hash, piece, (size_t)count);
    free(piece);
    return count == 0 && digest_fits(file, &hash);
}
