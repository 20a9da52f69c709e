/* libarchway-select: which variant of an Archway build suits this machine?
 *
 *     ArchwaySelection *selection = archway_select("dist", NULL);
 *     if (*archway_selection_message(selection))
 *         fprintf(stderr, "%s\n", archway_selection_message(selection));
 *     if (archway_selection_status(selection) == ARCHWAY_SELECT_OK)
 *         library = dlopen(archway_selection_file(selection, "libkernels.so"), RTLD_NOW);
 *     archway_selection_free(selection);
 *
 * The library needs only libc, never prints or exits, and keeps no state: any thread may call it,
 * and several may read one selection. GPU drivers are started only in a child process.
 *
 * Later releases may add functions, options, fields and statuses, and keep all that is here.
 * Strings belong to the selection and last until it is freed.
 * Link with `pkg-config archway-select`, or with Archway::select of find_package(ArchwaySelect). */
#ifndef ARCHWAY_SELECT_H
#define ARCHWAY_SELECT_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Goes up when something is added. archway_select_version() gives that of the loaded library. */
#define ARCHWAY_SELECT_VERSION 1

/* The index of variants, in each platform's folder and in each folder of payloads. */
#define ARCHWAY_SELECT_INDEX "variants.idx"

/* Treat a status that you don't know as a failure. */
enum {
    ARCHWAY_SELECT_OK = 0,
    ARCHWAY_SELECT_NO_VARIANT = 1, /* none runs here, or the forced one doesn't exist */
    ARCHWAY_SELECT_STRICT = 2,     /* strict mode refused to fall back */
    ARCHWAY_SELECT_BAD_INDEX = 3,  /* absent, damaged, or of a newer format */
    ARCHWAY_SELECT_BAD_OPTION = 4,
    ARCHWAY_SELECT_NO_MEMORY = 5
};

typedef struct ArchwaySelection ArchwaySelection;

int archway_select_version(void);

/* Ranks the variants in `folder`: a dist/ folder, or one platform's folder in it.
 * `options` is NULL, or "name=value" strings ended by NULL:
 *
 *   variant=NAME   take this one, whether it fits or not. Default: $ARCHWAY_VARIANT
 *   strict=1       fail where there are GPU variants and none fits. Default: $ARCHWAY_STRICT
 *   file=PATH      count only the variants that have this file; see archway_selection_file
 *   timeout_ms=N   how long a GPU driver may take. Default: $ARCHWAY_PROBE_TIMEOUT_MS, or 30000
 *   machine=TEXT   answer for a described machine, such as "cpu=x86-64-v3 gpu=86 driver=12.4"
 *   probe=all      look for the GPUs of every vendor, though no variant could use them
 *   root=FOLDER    read /sys, /dev and /etc under this folder. Default: $ARCHWAY_PROBE_ROOT
 *
 * The result is NULL only if memory ran out, and every function below accepts that. */
ArchwaySelection *archway_select(const char *folder, const char *const *options);
/* The same for the content of an index, whose files needn't exist. Paths in the result are then
 * relative to the platform's folder. */
ArchwaySelection *archway_select_from_index(const void *index, size_t size,
                                            const char *const *options);
void archway_selection_free(ArchwaySelection *selection);

int archway_selection_status(const ArchwaySelection *selection);
/* One line for the user, or "": why it failed, or why a GPU that is there goes unused. */
const char *archway_selection_message(const ArchwaySelection *selection);

/* The chosen variant's name; NULL unless the status is ARCHWAY_SELECT_OK. */
const char *archway_selection_name(const ArchwaySelection *selection);
/* The path of one of the chosen variant's files, or NULL. `name` is the end of that path, in whole
 * parts: "runner", "lib/libkernels.so". The shortest path wins, and ".exe" may be left out. */
const char *archway_selection_file(const ArchwaySelection *selection, const char *name);

/* All variants, best first: the chosen one has rank 0, and rejected ones come last. */
size_t archway_selection_count(const ArchwaySelection *selection);
/* A field of the variant with that rank. NULL only for an unknown rank or field.
 *
 *   name, backend ("cpu", "cuda", "rocm"), toolkit ("12.4", or "")
 *   usable    "1" or "0"
 *   reason    why it is rejected, or what it would run on
 *   code      "native", "jit" if some GPU must compile PTX first, or "" without a GPU
 *   devices   the GPUs that it runs on, numbered as its runtime does: "0,2"
 *   visibility   "" if that is all of them. Otherwise what to put in the environment before the
 *                runtime starts, to hide the others from it: "HIP_VISIBLE_DEVICES=1" */
const char *archway_selection_variant(const ArchwaySelection *selection, size_t rank,
                                      const char *field);
/* A fact about the machine. NULL only for an unknown field.
 *
 *   platform      "linux-amd64"
 *   description   what was found, in the words of the `machine` option */
const char *archway_selection_machine(const ArchwaySelection *selection, const char *field);

#ifdef __cplusplus
}
#endif

#endif
