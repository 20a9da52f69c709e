#include "os/host.h"

const char *host_platform(void)
{
#if defined(__x86_64__)
    return "linux-amd64";
#elif defined(__aarch64__)
    return "linux-arm64";
#else
    return "linux-other";
#endif
}
