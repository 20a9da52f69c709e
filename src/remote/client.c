#include "remote/client.h"

#include "os/channel.h"
#include "os/clock.h"
#include "remote/helper.h"

#include <stdlib.h>

// The helper speaks every second, so only a stopped or starved one is silent this long.
static const double HELPER_PATIENCE = 20;

typedef struct Pending {
    RemoteReply *reply; // NULL once it is answered or cancelled
    void *context;
    RemoteNews *hear; // or NULL
} Pending;

struct Remote {
    Arena arena;
    int channel;
    VEC(Pending) requests; // by number, from 1
    size_t pending;
    Buffer received;
    double heard; // when the helper last spoke, or the wait for it began
    bool lost;
};

Remote *remote_open(const Settings *settings)
{
    int channel = helper_connect(settings);
    if (channel < 0)
        return NULL;
    Remote *remote = heap_alloc(sizeof *remote);
    remote->channel = channel;
    return remote;
}

void remote_close(Remote *remote)
{
    channel_close(remote->channel);
    buffer_free(&remote->received);
    arena_free(&remote->arena);
    free(remote);
}

static void send_message(Remote *remote, Message message)
{
    Buffer bytes = {0};
    message_write(&bytes, message);
    remote->lost =
        remote->lost || !channel_send(remote->channel, buffer_bytes(&bytes), HELPER_PATIENCE);
    buffer_free(&bytes);
}

uint64_t remote_ask(Remote *remote, MessageKind kind, Bytes payload, RemoteReply *reply,
                    void *context)
{
    if (!remote->pending++)
        remote->heard = clock_seconds();
    VEC_PUSH(&remote->arena, &remote->requests, (Pending){reply, context, NULL});
    send_message(remote, (Message){kind, remote->requests.count, payload});
    return remote->requests.count;
}

void remote_listen(Remote *remote, uint64_t number, RemoteNews *hear)
{
    remote->requests.items[number - 1].hear = hear;
}

void remote_tell(Remote *remote, MessageKind kind, Bytes payload)
{
    send_message(remote, (Message){kind, 0, payload});
}

static Pending take(Remote *remote, uint64_t number)
{
    if (!number || number > remote->requests.count)
        return (Pending){0};
    Pending taken = remote->requests.items[number - 1];
    remote->requests.items[number - 1].reply = NULL;
    remote->pending -= taken.reply != NULL;
    return taken;
}

void remote_cancel(Remote *remote, uint64_t number)
{
    if (take(remote, number).reply)
        send_message(remote, (Message){.kind = MESSAGE_CANCEL, .number = number});
}

size_t remote_pending(const Remote *remote)
{
    return remote->pending;
}

int remote_descriptor(const Remote *remote)
{
    return remote->lost ? -1 : remote->channel;
}

static void answer(Remote *remote, uint64_t number, bool done, Bytes payload)
{
    Pending request = take(remote, number);
    if (request.reply)
        request.reply(request.context, done, payload);
}

static void pass_on_news(const Remote *remote, Message message)
{
    if (!message.number || message.number > remote->requests.count)
        return;
    Pending request = remote->requests.items[message.number - 1];
    if (request.reply && request.hear)
        request.hear(request.context, wire_u32(&(WireReader){.rest = message.payload}));
}

void remote_dispatch(Remote *remote)
{
    size_t before = remote->received.size;
    double now = clock_seconds();
    bool open = !remote->lost && channel_receive(remote->channel, &remote->received);
    if (remote->received.size > before)
        remote->heard = clock_seconds();
    Bytes rest = buffer_bytes(&remote->received);
    for (Message message; message_read(&rest, &message);)
        if (message.kind == MESSAGE_NEWS)
            pass_on_news(remote, message);
        else if (message.kind != MESSAGE_ALIVE)
            answer(remote, message.number, message.kind == MESSAGE_DONE, message.payload);
    message_keep_rest(&remote->received, rest);
    remote->lost |= !open || (remote->pending && now > remote->heard + HELPER_PATIENCE);
    for (size_t i = remote->requests.count; remote->lost && remote->pending && i > 0; i--)
        answer(remote, i, false, bytes_of(""));
}
