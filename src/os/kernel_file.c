#include "os/kernel_file.h"

#include "base/str.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool kernel_file_read(const char *path, char *text, size_t capacity)
{
    text[0] = '\0';
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    size_t size = 0;
    for (ssize_t got; (got = read(descriptor, text + size, capacity - 1 - size)) > 0;)
        size += (size_t)got;
    close(descriptor);
    text[size] = '\0';
    return size > 0;
}

bool kernel_text_field(const char *text, const char *label, uint64_t *value)
{
    const char *rest = NULL;
    while (!(rest = str_after(text, label))) {
        text = strchr(text, '\n');
        if (!text)
            return false;
        text++;
    }
    rest += strspn(rest, " \t");
    if (!isdigit((unsigned char)*rest))
        return false;
    *value = strtoull(rest, NULL, 10);
    return true;
}

bool kernel_file_field(const char *path, const char *label, uint64_t *value)
{
    char text[8192];
    return kernel_file_read(path, text, sizeof text) && kernel_text_field(text, label, value);
}
