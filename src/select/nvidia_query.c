#include "select/nvidia_query.h"

#include <stdio.h>

// Of CUdevice_attribute.
enum {
    ATTRIBUTE_INTEGRATED = 18,
    ATTRIBUTE_MAJOR = 75,
    ATTRIBUTE_MINOR = 76
};

// As in cuda.h, where CUresult, CUdevice and the attributes are all as wide as int.
typedef struct DriverCalls {
    int (*start)(unsigned flags);
    int (*version)(int *version);
    int (*count)(int *count);
    int (*device)(int *device, int ordinal);
    int (*attribute)(int *value, int attribute, int device);
    int (*name)(char *name, int size, int device);
} DriverCalls;

static int query_device(const DriverCalls *calls, int ordinal, NvidiaDevice *found)
{
    int device, error = calls->device(&device, ordinal);
    error = error ? error : calls->attribute(&found->major, ATTRIBUTE_MAJOR, device);
    error = error ? error : calls->attribute(&found->minor, ATTRIBUTE_MINOR, device);
    if (!error) {
        calls->attribute(&found->integrated, ATTRIBUTE_INTEGRATED, device);
        calls->name(found->name, sizeof found->name - 1, device);
    }
    return error;
}

void nvidia_query(void *library, NvidiaLookup *lookup, bool start, NvidiaReply *reply)
{
    DriverCalls calls = {
        (int (*)(unsigned))lookup(library, "cuInit"),
        (int (*)(int *))lookup(library, "cuDriverGetVersion"),
        (int (*)(int *))lookup(library, "cuDeviceGetCount"),
        (int (*)(int *, int))lookup(library, "cuDeviceGet"),
        (int (*)(int *, int, int))lookup(library, "cuDeviceGetAttribute"),
        (int (*)(char *, int, int))lookup(library, "cuDeviceGetName"),
    };
    *reply = (NvidiaReply){.outcome = NVIDIA_ANSWERED};
    if (!calls.start || !calls.version || !calls.count || !calls.device || !calls.attribute ||
        !calls.name) {
        reply->outcome = NVIDIA_UNLOADABLE;
        snprintf(reply->detail, sizeof reply->detail, "its library lacks functions of a driver");
        return;
    }
    int count = 0;
    reply->error = start ? calls.start(0) : 0;
    reply->error = reply->error ? reply->error : calls.count(&count);
    if (start || !reply->error)
        calls.version(&reply->version);
    for (int i = 0; !reply->error && i < count && i < NVIDIA_MOST_DEVICES; i++) {
        reply->error = query_device(&calls, i, &reply->devices[i]);
        reply->count = i + 1;
    }
}
