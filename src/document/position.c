#include "document/position.h"

#include "base/buffer.h"

bool position_error(Error *error, Position at, const char *format, ...)
{
    Buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    error_usage(error, "%u:%u: %s", at.line, at.column, buffer_text(&text));
    buffer_free(&text);
    return false;
}
