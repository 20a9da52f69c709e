#include "checksum.h"
#include "operators.h"
#include "version.h"

#include <stdio.h>

#ifdef __aarch64__
#define PROCESSOR "ARM64"
#else
#define PROCESSOR "x86"
#endif

void framework_describe(void)
{
    printf("framework %s on %s: %s (%u)\n", FRAMEWORK_VERSION, PROCESSOR, OPERATORS,
           checksum(OPERATORS));
}
