// What a Remote Execution API server says that it can do.
#pragma once

#include "network/grpc.h"

typedef struct Capabilities {
    bool known;
    bool executes;         // with SHA-256
    bool accepts_results;  // this client may write to its action cache
    bool compresses;       // ByteStream takes and gives zstd
    bool has_output_paths; // 2.1 or later
    uint64_t batch_size;   // the most bytes to put in one request
    uint64_t largest_blob;
} Capabilities;

void capabilities_ask(GrpcCall *call, GrpcChannel *channel);
// From that call's `done`. False, with the reason in its status, if the server is of no use.
bool capabilities_read(GrpcCall *call, Capabilities *capabilities);
