// Requests to the network helper, which are answered while the caller does other work.
#pragma once

#include "remote/message.h"
#include "settings/settings.h"

typedef struct Remote Remote;
// Called once, from remote_dispatch. The payload lasts for the call. If the helper dies or hangs,
// every request fails with an empty one.
typedef void RemoteReply(void *context, bool done, Bytes payload);

// Called for each MESSAGE_NEWS before the reply, with the same context.
typedef void RemoteNews(void *context, uint32_t news);

// Reaches the helper of the build that this process is part of, or starts one. NULL if the settings
// name no server, or there is no helper to be had.
Remote *remote_open(const Settings *settings);
// Cancels the requests that are left. Uploads go on.
void remote_close(Remote *remote);

// Returns the request's number, which isn't 0.
uint64_t remote_ask(Remote *remote, MessageKind kind, Bytes payload, RemoteReply *reply,
                    void *context);
void remote_listen(Remote *remote, uint64_t number, RemoteNews *hear);
void remote_tell(Remote *remote, MessageKind kind, Bytes payload);
// Its reply won't be called.
void remote_cancel(Remote *remote, uint64_t number);

// Requests that wait for their reply.
size_t remote_pending(const Remote *remote);
// Can be read when remote_dispatch has work. -1 once the helper is lost.
int remote_descriptor(const Remote *remote);
// Calls the replies that have arrived, without waiting. While requests are pending, call it at
// least once a second.
void remote_dispatch(Remote *remote);
