#include "network/action_result.h"

Reapi__ActionResult *action_result_of(Arena *arena, const BlobName *blobs, size_t count)
{
    Reapi__ActionResult *result = reapi_new(arena, &reapi__action_result__descriptor);
    result->output_files = arena_alloc(arena, (count + 1) * sizeof(void *));
    for (size_t i = 0; i < count; i++) {
        Reapi__OutputFile *file = reapi_new(arena, &reapi__output_file__descriptor);
        file->path = str_format(arena, "output%zu", i);
        file->digest = reapi_digest(arena, blobs[i]);
        result->output_files[result->n_output_files++] = file;
    }
    return result;
}

void action_result_wrap(Buffer *out, Bytes entry, const BlobName *blobs, size_t count)
{
    Arena arena = {0};
    Reapi__ActionResult *result = action_result_of(&arena, blobs, count);
    result->stdout_raw = reapi_data(entry);
    reapi_pack(out, result);
    arena_free(&arena);
}

bool action_result_unwrap(Bytes message, Buffer *entry)
{
    Arena arena = {0};
    Reapi__ActionResult *result = reapi_unpack(&arena, &reapi__action_result__descriptor, message);
    bool found = result && result->stdout_raw.len;
    if (found)
        buffer_add_bytes(entry, reapi_bytes(result->stdout_raw));
    arena_free(&arena);
    return found;
}
