// The helper's side of the socket: takes requests from Archway's processes, and sends replies.
#pragma once

#include "remote/message.h"

typedef struct Request Request;
struct Request {
    MessageKind kind;
    Bytes payload; // lasts until the reply
    // The handler may set this, to hear that the client has cancelled or gone. Every request needs
    // its request_reply all the same, which may come from inside this call.
    void (*abandoned)(Request *request);
    void *context; // the handler's

    // The server's own.
    struct Client *client;
    uint64_t number;
    Request *previous, *next;
};

typedef void RequestHandler(Request *request);

void server_open(int listener, RequestHandler *handle);
// Takes in all that clients have sent so far.
void server_drain(void);
void server_close(void);
void request_tell_news(Request *request, uint32_t news);
// Frees the request. Nothing is sent for a kind that has no reply.
void request_reply(Request *request, bool done, Bytes payload);
