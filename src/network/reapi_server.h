// A server that runs actions, as the files that talk to it share it.
#pragma once

#include "base/map.h"
#include "network/capabilities.h"

typedef struct ReapiServer {
    GrpcChannel channel;
    Capabilities capabilities;
    double stall_seconds; // for a call that should keep moving

    // delivery.c's own.
    Map blobs;                  // digest -> Upload
    VEC(struct Upload *) queue; // from `next`
    size_t next;
    struct Shipment *shipments; // in flight
    unsigned shipment_count;
} ReapiServer;
