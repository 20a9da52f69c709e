/* libarchway-unpack: unpacks one variant from the output of `archway package --format payload`.
 *
 *     ArchwayUnpacked *unpacked = archway_unpack("payloads", "cuda_v12", NULL);
 *     if (archway_unpacked_status(unpacked) == ARCHWAY_UNPACK_OK)
 *         library = dlopen(archway_unpacked_file(unpacked, "cuda_v12/libkernels.so"), RTLD_NOW);
 *     else
 *         fprintf(stderr, "%s\n", archway_unpacked_message(unpacked));
 *
 * The files go to a private folder, which later calls reuse. The library never prints or exits, and
 * keeps no state: any number of threads and processes may call it at once.
 *
 * Later releases may add functions, options and statuses, and keep all that is here.
 * Link with `pkg-config archway-unpack`, or with Archway::unpack of find_package(ArchwayUnpack). */
#ifndef ARCHWAY_UNPACK_H
#define ARCHWAY_UNPACK_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Goes up when something is added. archway_unpack_version() gives that of the loaded library. */
#define ARCHWAY_UNPACK_VERSION 1

/* Treat a status that you don't know as a failure. */
enum {
    ARCHWAY_UNPACK_OK = 0,
    ARCHWAY_UNPACK_NO_VARIANT = 1,  /* the payloads hold no file of it */
    ARCHWAY_UNPACK_NO_PLACE = 2,    /* no folder is private, executable and has room */
    ARCHWAY_UNPACK_BAD_PAYLOAD = 3, /* absent, damaged, or of a newer format */
    ARCHWAY_UNPACK_BAD_OPTION = 4,
    ARCHWAY_UNPACK_NO_MEMORY = 5
};

typedef struct ArchwayUnpacked ArchwayUnpacked;

/* A file of the folder of payloads. That folder's payloads.h defines a list of them all. */
typedef struct ArchwayPayload {
    const char *name; /* "payloads.json", "cpu/runner.gz"; NULL ends a list */
    const void *data;
    size_t size;
} ArchwayPayload;

/* Copies up to `size` bytes of such a file, from `offset` on. Returns their count, 0 at the file's
 * end, or minus an errno. It is called only on the thread that called the library. */
typedef int64_t ArchwayPayloadReader(void *context, const char *name, uint64_t offset, void *buffer,
                                     size_t size);

int archway_unpack_version(void);

/* Unpacks the files of `variant`, or all files if that is NULL, from a folder of payloads.
 * `options` is NULL, or "name=value" strings ended by NULL:
 *
 *   in=FOLDER     where the private folder is made. Default: $ARCHWAY_UNPACK_DIR, or else the first
 *                 that works of the user's cache folder, $TMPDIR, /var/tmp and /tmp
 *   name=NAME     the private folder is NAME-payloads-UID. Default: the project's name
 *   verify=1      check the content of files that are reused, not only their size and time
 *   keep_days=N   when unpacking, remove what has not been used for so long. Default: 30
 *
 * The result is NULL only if memory ran out, and every function below accepts that. */
ArchwayUnpacked *archway_unpack(const char *folder, const char *variant,
                                const char *const *options);
ArchwayUnpacked *archway_unpack_from_memory(const ArchwayPayload *payloads, const char *variant,
                                            const char *const *options);
ArchwayUnpacked *archway_unpack_from_reader(ArchwayPayloadReader *reader, void *context,
                                            const char *variant, const char *const *options);
/* The files stay, but are no longer guarded against keep_days. The result's strings are freed. */
void archway_unpacked_free(ArchwayUnpacked *unpacked);

int archway_unpacked_status(const ArchwayUnpacked *unpacked);
/* One line for the user: why it failed, or "". */
const char *archway_unpacked_message(const ArchwayUnpacked *unpacked);
/* The absolute path of a folder that is laid out like dist/PLATFORM. NULL after a failure. */
const char *archway_unpacked_folder(const ArchwayUnpacked *unpacked);
/* The absolute path of a file in it, such as "cpu/runner". NULL if that isn't one, or is NULL. */
const char *archway_unpacked_file(const ArchwayUnpacked *unpacked, const char *path);
/* How many files this call wrote: 0 if all were there. */
size_t archway_unpacked_written(const ArchwayUnpacked *unpacked);

/* The list's entry of that name, such as the index for libarchway-select, or NULL. */
const ArchwayPayload *archway_payload_find(const ArchwayPayload *payloads, const char *name);

#ifdef __cplusplus
}
#endif

#endif
