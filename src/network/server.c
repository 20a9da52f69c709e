#include "network/server.h"

#include "network/loop.h"
#include "os/channel.h"

#include <stdlib.h>
#include <string.h>

typedef struct Client {
    LoopWatch watch;
    Buffer received, unsent;
    Request *requests; // that wait for a reply
    struct Client *next;
} Client;

static struct {
    LoopWatch listener;
    LoopTimer pulse;
    RequestHandler *handle;
    Client *clients;
} server;

// A client that has gone is noticed when it is next read.
static void flush(Client *client)
{
    Bytes rest = buffer_bytes(&client->unsent);
    if (!channel_send_some(client->watch.descriptor, &rest))
        rest.size = 0;
    message_keep_rest(&client->unsent, rest);
    client->watch.writes = rest.size > 0;
}

static void send_message(Client *client, Message message)
{
    message_write(&client->unsent, message);
    if (!client->watch.writes)
        flush(client);
}

static void detach(Client *client, Request *request)
{
    if (request->next)
        request->next->previous = request->previous;
    *(request->previous ? &request->previous->next : &client->requests) = request->next;
    request->client = NULL;
}

void request_tell_news(Request *request, uint32_t news)
{
    Buffer payload = {0};
    wire_put_u32(&payload, news);
    if (request->client)
        send_message(request->client,
                     (Message){MESSAGE_NEWS, request->number, buffer_bytes(&payload)});
    buffer_free(&payload);
}

void request_reply(Request *request, bool done, Bytes payload)
{
    if (request->client) {
        send_message(request->client,
                     (Message){done ? MESSAGE_DONE : MESSAGE_FAILED, request->number, payload});
        detach(request->client, request);
    }
    free(request);
}

static void abandon(Client *client, Request *request)
{
    detach(client, request);
    if (request->abandoned)
        request->abandoned(request);
}

static void take_message(Client *client, Message message)
{
    if (message.kind == MESSAGE_CANCEL) {
        Request *request = client->requests;
        while (request && request->number != message.number)
            request = request->next;
        if (request)
            abandon(client, request);
        return;
    }
    Request *request = heap_alloc(sizeof *request + message.payload.size);
    *request = (Request){.kind = message.kind, .number = message.number};
    request->payload = (Bytes){(const char *)(request + 1), message.payload.size};
    memcpy(request + 1, message.payload.data, message.payload.size);
    if (message.kind != MESSAGE_UPLOAD && message.kind != MESSAGE_BLAME) {
        request->client = client;
        request->next = client->requests;
        if (request->next)
            request->next->previous = request;
        client->requests = request;
    }
    server.handle(request);
}

static void drop(Client *client)
{
    while (client->requests)
        abandon(client, client->requests); // NOLINT(clang-analyzer-unix.Malloc): that unlinks it
    Client **link = &server.clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    loop_remove_watch(&client->watch);
    channel_close(client->watch.descriptor);
    buffer_free(&client->received);
    buffer_free(&client->unsent);
    free(client);
}

static void serve(void *context)
{
    Client *client = context;
    flush(client);
    bool open = channel_receive(client->watch.descriptor, &client->received);
    Bytes rest = buffer_bytes(&client->received);
    for (Message message; message_read(&rest, &message);)
        take_message(client, message);
    message_keep_rest(&client->received, rest);
    if (!open)
        drop(client);
}

static void admit(void *context)
{
    (void)context;
    for (int channel; (channel = channel_accept(server.listener.descriptor)) >= 0;) {
        Client *client = heap_alloc(sizeof *client);
        client->watch = (LoopWatch){.descriptor = channel, .ready = serve, .context = client};
        client->next = server.clients;
        server.clients = client;
        loop_add_watch(&client->watch);
    }
}

static void pulse(void *context)
{
    (void)context;
    for (Client *client = server.clients; client; client = client->next)
        if (client->requests && !client->unsent.size)
            send_message(client, (Message){.kind = MESSAGE_ALIVE});
    loop_set_timer(&server.pulse, 1);
}

void server_open(int listener, RequestHandler *handle)
{
    channel_prepare_to_serve();
    server.handle = handle;
    server.listener = (LoopWatch){.descriptor = listener, .ready = admit};
    loop_add_watch(&server.listener);
    server.pulse.ring = pulse;
    pulse(NULL);
}

void server_drain(void)
{
    admit(NULL);
    for (Client *client = server.clients, *next; client; client = next) {
        next = client->next;
        serve(client);
    }
}

void server_close(void)
{
    while (server.clients)
        drop(server.clients); // NOLINT(clang-analyzer-unix.Malloc): that unlinks it
}
