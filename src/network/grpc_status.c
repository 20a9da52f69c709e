// What a call's status means, and how it is put to the user.
#include "network/grpc.h"

#include <stdio.h>

static const char *const NAMES[] = {
    "OK",        "CANCELLED",      "UNKNOWN",           "INVALID_ARGUMENT",   "DEADLINE_EXCEEDED",
    "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED", "FAILED_PRECONDITION",
    "ABORTED",   "OUT_OF_RANGE",   "UNIMPLEMENTED",     "INTERNAL",           "UNAVAILABLE",
    "DATA_LOSS", "UNAUTHENTICATED"};

// The text may be the server's, and goes to a terminal.
void grpc_status_set(GrpcStatus *status, GrpcCode code, const char *format, ...)
{
    *status = (GrpcStatus){.code = code};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(status->problem, sizeof status->problem, format, arguments);
    va_end(arguments);
    for (char *c = status->problem; *c; c++)
        if (*c < ' ' || *c > '~')
            *c = *c == '\n' ? ' ' : '?';
}

void grpc_status_read(GrpcStatus *status, const Reapi__Status *reported)
{
    *status = (GrpcStatus){0};
    if (!reported || !reported->code)
        return;
    bool known = reported->code > 0 && reported->code < (int32_t)COUNT_OF(NAMES);
    GrpcCode code = known ? (GrpcCode)reported->code : GRPC_UNKNOWN;
    // A server that turns credentials down may well quote them.
    bool quotable = *reported->message && code != GRPC_UNAUTHENTICATED;
    grpc_status_set(status, code, "%s%s%s", NAMES[code], quotable ? ": " : "",
                    quotable ? reported->message : "");
    Arena arena = {0};
    for (size_t i = 0; i < reported->n_details; i++) {
        const Reapi__RetryInfo *retry = reapi_unpack_any(
            &arena, &reapi__retry_info__descriptor, "/google.rpc.RetryInfo", reported->details[i]);
        if (retry)
            status->retry_seconds = reapi_seconds(retry->retry_delay);
    }
    arena_free(&arena);
}

bool grpc_is_transient(GrpcCode code)
{
    return code == GRPC_UNAVAILABLE || code == GRPC_ABORTED || code == GRPC_INTERNAL ||
           code == GRPC_UNKNOWN || code == GRPC_CANCELLED || code == GRPC_DEADLINE_EXCEEDED ||
           code == GRPC_RESOURCE_EXHAUSTED;
}

bool grpc_is_refusal(GrpcCode code)
{
    return code == GRPC_UNAUTHENTICATED || code == GRPC_PERMISSION_DENIED ||
           code == GRPC_UNIMPLEMENTED;
}
