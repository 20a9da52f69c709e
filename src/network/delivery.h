// Sees to it that a server has some blobs. One that several actions need is sent once.
#pragma once

#include "network/blobs.h"
#include "network/reapi_server.h"

typedef struct Parcel {
    Blob blob;
    const char *path; // if not NULL, the content is in this file
} Parcel;

typedef VEC(Parcel) Parcels;

// Belongs to its caller, who keeps it and its parcels in place until it ends.
typedef struct Delivery {
    ReapiServer *server;
    Parcels parcels;
    void (*done)(void *context); // never from inside delivery_start
    void *context;
    GrpcStatus status; // GRPC_CANCELLED: a file here changed or vanished

    // The delivery's own.
    GrpcCall call;
    LoopTimer timer;
    size_t first_asked, asked; // parcels
    size_t missing;
} Delivery;

// With `doubt`, the server is asked even about blobs that it has had.
void delivery_start(Delivery *delivery, bool doubt);
// `done` isn't called. Uploads that have begun go on, since the next action needs the same tools.
void delivery_cancel(Delivery *delivery);
// Stops those too, and forgets what the server has. All deliveries must have ended.
void delivery_reset(ReapiServer *server);
