#include "remote/message.h"

#include <string.h>

void message_write(Buffer *out, Message message)
{
    wire_put_u32(out, (uint32_t)message.payload.size);
    wire_put_u32(out, message.kind);
    wire_put_u64(out, message.number);
    if (message.payload.size)
        buffer_add_bytes(out, message.payload);
}

bool message_read(Bytes *rest, Message *message)
{
    WireReader reader = {.rest = *rest};
    size_t size = wire_u32(&reader);
    message->kind = (MessageKind)wire_u32(&reader);
    message->number = wire_u64(&reader);
    if (reader.damaged || size > reader.rest.size)
        return false;
    message->payload = (Bytes){reader.rest.data, size};
    *rest = (Bytes){reader.rest.data + size, reader.rest.size - size};
    return true;
}

void message_keep_rest(Buffer *buffer, Bytes rest)
{
    if (rest.size == buffer->size)
        return;
    memmove(buffer->data, rest.data, rest.size);
    buffer->size = 0;
    buffer_commit(buffer, rest.size);
}
