#include "os/mapping.h"

#include "os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static char nothing[1];

static char *map(Mapping *mapping, int descriptor, uint64_t size, int access)
{
    char *start = size ? mmap(NULL, size, access, MAP_SHARED, descriptor, 0) : nothing;
    if (start == MAP_FAILED)
        return NULL;
    mapping->bytes = (Bytes){start, size};
    return start;
}

bool mapping_open(Mapping *mapping, const char *path, Error *error)
{
    *mapping = (Mapping){0};
    // Without O_NONBLOCK, opening a named pipe would wait for its writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_system(error, "can't read %s", path);
    struct stat status;
    bool known = fstat(descriptor, &status) == 0;
    if (known && !S_ISREG(status.st_mode))
        error_set(error, "can't read %s: it is not a regular file", path);
    else if (!known || !map(mapping, descriptor, (uint64_t)status.st_size, PROT_READ))
        error_system(error, "can't read %s", path);
    close(descriptor);
    return mapping->bytes.data != NULL;
}

char *mapping_scratch(Mapping *mapping, uint64_t size, Error *error)
{
    *mapping = (Mapping){0};
    Arena arena = {0};
    char *path = str_concat(&arena, folder_temporary(), "/archway-XXXXXX");
    int descriptor = mkostemp(path, O_CLOEXEC);
    char *start = NULL;
    if (descriptor >= 0) {
        unlink(path);
        // Writing to a page that the disk has no room for would be a fatal signal.
        errno = size ? posix_fallocate(descriptor, 0, (off_t)size) : 0;
        start = errno ? NULL : map(mapping, descriptor, size, PROT_READ | PROT_WRITE);
    }
    if (!start) {
        error_system(error, "can't make a scratch file in %s", folder_temporary());
        error_hint(error, "set TMPDIR to a folder with more room");
    }
    if (descriptor >= 0)
        close(descriptor);
    arena_free(&arena);
    return start;
}

void mapping_close(Mapping *mapping)
{
    if (mapping->bytes.size)
        munmap((void *)mapping->bytes.data, mapping->bytes.size);
    *mapping = (Mapping){0};
}

bool mapping_same_content(const char *first_path, const char *second_path)
{
    Mapping first = {0}, second = {0};
    bool same = mapping_open(&first, first_path, NULL) &&
                mapping_open(&second, second_path, NULL) && bytes_equal(first.bytes, second.bytes);
    mapping_close(&first);
    mapping_close(&second);
    return same;
}
