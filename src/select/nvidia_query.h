// Asking NVIDIA's driver library for its version and its devices.
#pragma once

#include <stdbool.h>

enum {
    NVIDIA_MOST_DEVICES = 128
};

typedef enum NvidiaOutcome {
    NVIDIA_ANSWERED, // see `error`
    NVIDIA_ABSENT,
    NVIDIA_UNLOADABLE, // see `detail`
    NVIDIA_CRASHED,
    NVIDIA_TIMED_OUT,
    NVIDIA_NO_PROCESS // see `detail`
} NvidiaOutcome;

typedef struct NvidiaDevice {
    int major, minor, integrated;
    char name[64];
} NvidiaDevice;

// It crosses a pipe, so it holds no pointers.
typedef struct NvidiaReply {
    NvidiaOutcome outcome;
    char detail[256];
    int error;   // the CUresult of the first call that failed, or 0
    int version; // 12040 for CUDA 12.4
    int count;   // the driver has applied CUDA_VISIBLE_DEVICES
    NvidiaDevice devices[NVIDIA_MOST_DEVICES];
} NvidiaReply;

typedef void NvidiaFunction(void);
typedef NvidiaFunction *NvidiaLookup(void *library, const char *name);

// Without `start`, only a driver that this process has started already will answer.
void nvidia_query(void *library, NvidiaLookup *lookup, bool start, NvidiaReply *reply);
