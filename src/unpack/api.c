// The entry points, their options, and the sources of payloads.
#include "unpack/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    DEFAULT_KEEP_DAYS = 30,
    MOST_DAY_DIGITS = 6
};

bool archway_unpack_fail(ArchwayUnpacked *job, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->message, sizeof job->message, format, arguments);
    va_end(arguments);
    for (char *c = job->message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = '?';
    job->status = status;
    return false;
}

bool archway_unpack_out_of_memory(ArchwayUnpacked *job)
{
    return archway_unpack_fail(job, ARCHWAY_UNPACK_NO_MEMORY, "out of memory");
}

bool archway_unpack_is_name(const char *text)
{
    return *text && *text != '.' && !strchr(text, '/') && strlen(text) <= UNPACK_LONGEST_NAME;
}

static const char *value_of(const char *option, const char *name)
{
    size_t length = strlen(name);
    return !strncmp(option, name, length) && option[length] == '=' ? option + length + 1 : NULL;
}

static bool take_option(ArchwayUnpacked *job, const char *option)
{
    const char *value;
    if ((value = value_of(option, "in"))) {
        job->in = value;
        return *value;
    }
    if ((value = value_of(option, "name"))) {
        snprintf(job->name, sizeof job->name, "%s", value);
        return archway_unpack_is_name(value);
    }
    if ((value = value_of(option, "verify"))) {
        job->verify = !strcmp(value, "1");
        return job->verify || !strcmp(value, "0");
    }
    if ((value = value_of(option, "keep_days"))) {
        size_t digits = strspn(value, "0123456789");
        job->keep_days = (unsigned)strtoul(value, NULL, 10);
        return digits && digits <= MOST_DAY_DIGITS && !value[digits];
    }
    return false;
}

static bool take_options(ArchwayUnpacked *job, const char *const *options)
{
    const char *chosen = secure_getenv("ARCHWAY_UNPACK_DIR");
    job->in = chosen && *chosen ? chosen : NULL;
    job->keep_days = DEFAULT_KEEP_DAYS;
    for (; options && *options; options++)
        if (!take_option(job, *options))
            return archway_unpack_fail(job, ARCHWAY_UNPACK_BAD_OPTION,
                                       "bad option \"%s\"; there are in=FOLDER, name=NAME, "
                                       "verify=0|1 and keep_days=N",
                                       *options);
    return job->reader ||
           archway_unpack_fail(job, ARCHWAY_UNPACK_BAD_OPTION, "no payloads were given");
}

static bool name_files(ArchwayUnpacked *job)
{
    for (size_t i = 0; i < job->count; i++) {
        char *path;
        if (asprintf(&path, "%s/%s", job->folder, job->files[i].path) < 0)
            return archway_unpack_out_of_memory(job);
        job->files[i].full_path = path;
    }
    return true;
}

static ArchwayUnpacked *unpack(ArchwayPayloadReader *reader, void *context, const char *origin,
                               const char *variant, const char *const *options)
{
    ArchwayUnpacked *job = malloc(sizeof *job);
    if (!job)
        return NULL;
    *job = (ArchwayUnpacked){
        .reader = reader, .context = context, .origin = origin, .variant = variant, .guard = -1};
    if (take_options(job, options) && archway_unpack_read_index(job) &&
        archway_unpack_settle(job) && name_files(job)) {
        job->status = ARCHWAY_UNPACK_OK;
        job->message[0] = '\0';
    }
    return job;
}

static int64_t read_folder(void *folder, const char *name, uint64_t offset, void *buffer,
                           size_t size)
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s", (const char *)folder, name) >= PATH_MAX)
        return -ENAMETOOLONG;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return -errno;
    ssize_t count = TEMP_FAILURE_RETRY(pread(file, buffer, size, (off_t)offset));
    int64_t result = count < 0 ? -errno : count;
    close(file);
    return result;
}

static int64_t read_memory(void *payloads, const char *name, uint64_t offset, void *buffer,
                           size_t size)
{
    const ArchwayPayload *payload = archway_payload_find(payloads, name);
    if (!payload)
        return -ENOENT;
    if (offset >= payload->size)
        return 0;
    size = size < payload->size - offset ? size : payload->size - offset;
    memcpy(buffer, (const char *)payload->data + offset, size);
    return (int64_t)size;
}

int archway_unpack_version(void)
{
    return ARCHWAY_UNPACK_VERSION;
}

ArchwayUnpacked *archway_unpack(const char *folder, const char *variant, const char *const *options)
{
    return unpack(folder && *folder ? read_folder : NULL, (void *)folder, folder, variant, options);
}

ArchwayUnpacked *archway_unpack_from_memory(const ArchwayPayload *payloads, const char *variant,
                                            const char *const *options)
{
    return archway_unpack_from_reader(payloads ? read_memory : NULL, (void *)payloads, variant,
                                      options);
}

ArchwayUnpacked *archway_unpack_from_reader(ArchwayPayloadReader *reader, void *context,
                                            const char *variant, const char *const *options)
{
    return unpack(reader, context, "the program's payloads", variant, options);
}

void archway_unpacked_free(ArchwayUnpacked *unpacked)
{
    if (!unpacked)
        return;
    if (unpacked->guard >= 0)
        close(unpacked->guard);
    for (size_t i = 0; i < unpacked->count; i++) {
        free(unpacked->files[i].path);
        free(unpacked->files[i].full_path);
    }
    free(unpacked->files);
    free(unpacked->folder);
    free(unpacked);
}

int archway_unpacked_status(const ArchwayUnpacked *unpacked)
{
    return unpacked ? unpacked->status : ARCHWAY_UNPACK_NO_MEMORY;
}

const char *archway_unpacked_message(const ArchwayUnpacked *unpacked)
{
    return unpacked ? unpacked->message : "out of memory";
}

const char *archway_unpacked_folder(const ArchwayUnpacked *unpacked)
{
    return unpacked && unpacked->status == ARCHWAY_UNPACK_OK ? unpacked->folder : NULL;
}

const char *archway_unpacked_file(const ArchwayUnpacked *unpacked, const char *path)
{
    for (size_t i = 0; path && archway_unpacked_folder(unpacked) && i < unpacked->count; i++)
        if (!strcmp(unpacked->files[i].path, path))
            return unpacked->files[i].full_path;
    return NULL;
}

size_t archway_unpacked_written(const ArchwayUnpacked *unpacked)
{
    return archway_unpacked_folder(unpacked) ? unpacked->written : 0;
}

const ArchwayPayload *archway_payload_find(const ArchwayPayload *payloads, const char *name)
{
    for (; payloads && name && payloads->name; payloads++)
        if (!strcmp(payloads->name, name))
            return payloads;
    return NULL;
}
