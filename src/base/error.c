#include "base/error.h"

#include "base/buffer.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

// Makes the message `before`, the formatted text, `separator` and `after`, which may overlap it.
PRINTF_LIKE(5, 0)
static void compose(Error *error, const char *before, const char *separator, const char *after,
                    const char *format, va_list arguments)
{
    Buffer text = {0};
    if (*before)
        buffer_format(&text, "%s\n  ", before);
    buffer_vformat(&text, format, arguments);
    buffer_format(&text, "%s%s", separator, after);
    snprintf(error->message, sizeof error->message, "%s", buffer_text(&text));
    buffer_free(&text);
}

#define COMPOSE(before, separator, after)                                                          \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        compose(error, before, separator, after, format, arguments);                               \
        va_end(arguments);                                                                         \
    } while (0)

bool error_set(Error *error, const char *format, ...)
{
    if (error) {
        COMPOSE("", "", "");
        error->usage = false;
        error->system_code = 0;
    }
    return false;
}

bool error_usage(Error *error, const char *format, ...)
{
    if (error) {
        COMPOSE("", "", "");
        error->usage = true;
        error->system_code = 0;
    }
    return false;
}

bool error_system(Error *error, const char *format, ...)
{
    int code = errno;
    if (error) {
        COMPOSE("", ": ", strerror(code));
        error->usage = false;
        error->system_code = code;
    }
    return false;
}

bool error_prefix(Error *error, const char *format, ...)
{
    if (error)
        COMPOSE("", ": ", error->message);
    return false;
}

bool error_hint(Error *error, const char *format, ...)
{
    if (error)
        COMPOSE(error->message, "", "");
    return false;
}
