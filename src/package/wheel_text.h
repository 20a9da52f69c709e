// The text formats of a wheel: its file name, the headers of METADATA and WHEEL, and RECORD.
#pragma once

#include "base/error.h"
#include "format/digest.h"

typedef struct WheelName {
    const char *name, *version;
    const char *build;                // or NULL
    StrList pythons, abis, platforms; // every combination is one of its tags
} WheelName;

// False if it isn't NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.
bool wheel_name_parse(Arena *arena, const char *file_name, WheelName *name);
const char *wheel_name_text(Arena *arena, const WheelName *name);
// In lower case, with `separator` for each run of "-", "_" and ".".
const char *wheel_normalise(Arena *arena, const char *name, char separator);
// The package that a requirement such as "torch>=2; python_version<'4'" is about, normalised.
const char *wheel_requirement_name(Arena *arena, const char *requirement);

// The values of one header, in order.
StrList wheel_header_values(Arena *arena, Bytes text, const char *name);
// The text with `values` in the place of that header's, or after the others if it had none.
Bytes wheel_header_replace(Arena *arena, Bytes text, const char *name, StrList values);

typedef struct RecordRow {
    const char *path;
    const char *hash; // "sha256=...", or ""
} RecordRow;

typedef VEC(RecordRow) RecordRows;

RecordRows wheel_record_parse(Arena *arena, Bytes text);
const char *wheel_record_hash(Arena *arena, Digest digest);
// With no digest, the row is RECORD's own.
void wheel_record_add(Buffer *record, const char *path, const Digest *digest, uint64_t size);
