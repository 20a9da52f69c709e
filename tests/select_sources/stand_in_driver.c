// Stands in for libcuda.so.1 and nvcuda.dll, as far as choosing a variant needs.
//
//   STAND_IN_GPUS      "86,87i": compute capabilities; i marks an integrated GPU
//   STAND_IN_VERSION   12040
//   STAND_IN_FAULT     what cuInit does: hang, crash, exit, print, or return this number
//   STAND_IN_LOG       a file that gets the id of each process that calls cuInit
//
// GPU n has the UUID "GPU-n". As in the real driver, CUDA_VISIBLE_DEVICES ends at its first
// invalid entry, and a child of a process that has started the driver can't use it.
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    NOT_STARTED = 3,
    NO_DEVICE = 100,
    ATTRIBUTE_INTEGRATED = 18,
    ATTRIBUTE_MAJOR = 75,
    MOST_GPUS = 16
};

typedef struct Device {
    int capability;
    bool integrated;
} Device;

static Device visible[MOST_GPUS];
static int visible_count;
static pid_t owner;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

static void list_devices(void)
{
    Device all[MOST_GPUS];
    int count = 0;
    char *end;
    for (const char *rest = variable("STAND_IN_GPUS"); *rest && count < MOST_GPUS; count++) {
        all[count].capability = (int)strtol(rest, &end, 10);
        all[count].integrated = *end == 'i';
        rest = end + strspn(end, "i,");
    }
    const char *list = getenv("CUDA_VISIBLE_DEVICES");
    for (visible_count = 0; visible_count < count; visible_count++) {
        long place = visible_count;
        if (list) {
            list += strncmp(list, "GPU-", 4) == 0 ? 4 : 0;
            place = strtol(list, &end, 10);
            if (end == list || place < 0 || place >= count)
                return;
            list = end + (*end == ',');
        }
        visible[visible_count] = all[place];
    }
}

static int misbehave(const char *fault)
{
    while (strcmp(fault, "hang") == 0)
        sleep(1);
    if (strcmp(fault, "crash") == 0)
        raise(SIGSEGV);
    if (strcmp(fault, "exit") == 0)
        exit(0);
    if (strcmp(fault, "print") == 0) {
        puts("from the driver");
        fputs("from the driver\n", stderr);
        fflush(NULL);
    }
    return (int)strtol(fault, NULL, 10);
}

int cuInit(unsigned flags)
{
    (void)flags;
    FILE *log = fopen(variable("STAND_IN_LOG"), "a");
    if (log) {
        fprintf(log, "%d\n", (int)getpid());
        fclose(log);
    }
    if (owner && owner != getpid())
        return NOT_STARTED;
    int error = misbehave(variable("STAND_IN_FAULT"));
    if (error)
        return error;
    list_devices();
    owner = getpid();
    return visible_count ? 0 : NO_DEVICE;
}

int cuDriverGetVersion(int *version)
{
    *version = (int)strtol(variable("STAND_IN_VERSION"), NULL, 10);
    return 0;
}

int cuDeviceGetCount(int *count)
{
    *count = visible_count;
    return owner == getpid() ? 0 : NOT_STARTED;
}

int cuDeviceGet(int *device, int ordinal)
{
    *device = ordinal;
    return 0;
}

int cuDeviceGetAttribute(int *value, int attribute, int device)
{
    *value = attribute == ATTRIBUTE_INTEGRATED ? visible[device].integrated
             : attribute == ATTRIBUTE_MAJOR    ? visible[device].capability / 10
                                               : visible[device].capability % 10;
    return 0;
}

int cuDeviceGetName(char *name, int size, int device)
{
    (void)device;
    snprintf(name, (size_t)size, "Stand-in");
    return 0;
}
