#include "os/writer.h"

#include "base/path.h"
#include "os/descriptor.h"
#include "os/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

Writer writer_open(const char *path)
{
    Arena arena = {0};
    folder_make(path_folder(&arena, path), NULL);
    arena_free(&arena);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return (Writer){.path = path, .descriptor = descriptor, .failure = descriptor < 0 ? errno : 0};
}

void writer_add(Writer *writer, Bytes bytes)
{
    if (!writer->failure && !descriptor_write(writer->descriptor, bytes))
        writer->failure = errno;
    writer->size += bytes.size;
}

void writer_patch(Writer *writer, uint64_t offset, Bytes bytes)
{
    if (!writer->failure && (lseek(writer->descriptor, (off_t)offset, SEEK_SET) < 0 ||
                             !descriptor_write(writer->descriptor, bytes) ||
                             lseek(writer->descriptor, 0, SEEK_END) < 0))
        writer->failure = errno;
}

bool writer_close(Writer *writer, Error *error)
{
    if (writer->descriptor >= 0 && close(writer->descriptor) != 0 && !writer->failure)
        writer->failure = errno;
    writer->descriptor = -1;
    errno = writer->failure;
    return !writer->failure || error_system(error, "can't write %s", writer->path);
}
