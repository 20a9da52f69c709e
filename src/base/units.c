#include "base/units.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char PREFIXES[] = "KMGT";

bool size_parse(const char *text, uint64_t *bytes)
{
    char *rest = NULL;
    double value = strtod(text, &rest);
    if (rest == text || rest != text + strspn(text, "0123456789."))
        return false;
    rest += strspn(rest, " ");
    const char *prefix = *rest ? strchr(PREFIXES, toupper((unsigned char)*rest)) : NULL;
    if (prefix) {
        value *= (double)(UINT64_C(1024) << (10 * (prefix - PREFIXES)));
        rest += rest[1] == 'i' ? 2 : 1;
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || value >= 9e18)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

const char *size_text(Arena *arena, uint64_t bytes)
{
    if (bytes < 1024)
        return str_format(arena, "%u B", (unsigned)bytes);
    double value = (double)bytes / 1024;
    const char *prefix = PREFIXES;
    for (; value >= 1024 && prefix[1]; prefix++)
        value /= 1024;
    return str_format(arena, "%.*f %cB", value < 10 ? 1 : 0, value, *prefix);
}

const char *duration_text(Arena *arena, double seconds)
{
    if (seconds < 59.5)
        return str_format(arena, "%.*f s", seconds < 1 ? 2 : 1, seconds);
    long whole = (long)(seconds + 0.5);
    if (whole < 3600)
        return str_format(arena, "%ld min %ld s", whole / 60, whole % 60);
    return str_format(arena, "%ld h %ld min", whole / 3600, whole % 3600 / 60);
}
