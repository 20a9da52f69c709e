#include "select/processor.h"

#include "select/system.h"

#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

// The words in which a processor reports its features: cpuid's leaves, and Linux's on ARM64.
typedef enum Report {
    NO_BIT, // the name only stands for others
    ECX_1,
    EBX_7,
    ECX_7,
    EDX_7,
    EAX_7_1,
    ECX_EXTENDED,
    CAPS,
    CAPS_2,
    REPORT_COUNT
} Report;

typedef struct Feature {
    const char *name; // as in gpu/cpu_features.c; a few more complete the levels
    Report report;
    unsigned bit;
    const char *implies; // earlier rows, which gcc or clang switches on with it
} Feature;

// Levels come last, so that a description starts with them.
static const Feature AMD64_FEATURES[] = {
    {"x86-64", NO_BIT, 0, ""},
    {"sse2", NO_BIT, 0, ""},
    {"sse3", ECX_1, 0, ""},
    {"ssse3", ECX_1, 9, "sse3"},
    {"sse4.1", ECX_1, 19, "ssse3"},
    {"popcnt", ECX_1, 23, ""},
    {"sse4.2", ECX_1, 20, "sse4.1 popcnt"},
    {"cx16", ECX_1, 13, ""},
    {"sahf", ECX_EXTENDED, 0, ""},
    {"pclmul", ECX_1, 1, ""},
    {"aesni", ECX_1, 25, ""},
    {"sha-ni", EBX_7, 29, ""},
    {"bmi", EBX_7, 3, ""},
    {"bmi2", EBX_7, 8, ""},
    {"lzcnt", ECX_EXTENDED, 5, ""},
    {"movbe", ECX_1, 22, ""},
    {"gfni", ECX_7, 8, ""},
    {"avx", ECX_1, 28, "sse4.2"},
    {"f16c", ECX_1, 29, "avx"},
    {"fma", ECX_1, 12, "avx"},
    {"avx2", EBX_7, 5, "avx"},
    {"vaes", ECX_7, 9, "avx2 aesni"},
    {"vpclmulqdq", ECX_7, 10, "avx pclmul"},
    {"avx-vnni", EAX_7_1, 4, "avx2"},
    {"avx512f", EBX_7, 16, "avx2 fma f16c"},
    {"avx512cd", EBX_7, 28, "avx512f"},
    {"avx512vl", EBX_7, 31, "avx512f"},
    {"avx512dq", EBX_7, 17, "avx512f"},
    {"avx512bw", EBX_7, 30, "avx512f"},
    {"avx512ifma", EBX_7, 21, "avx512f"},
    {"avx512vbmi", ECX_7, 1, "avx512bw"},
    {"avx512vbmi2", ECX_7, 6, "avx512bw"},
    {"avx512vnni", ECX_7, 11, "avx512f"},
    {"avx512bitalg", ECX_7, 12, "avx512bw"},
    {"avx512vpopcntdq", ECX_7, 14, "avx512f"},
    {"avx512bf16", EAX_7_1, 5, "avx512bw"},
    {"avx512fp16", EDX_7, 23, "avx512bw avx512dq avx512vl"},
    {"amx-tile", EDX_7, 24, ""},
    {"amx-int8", EDX_7, 25, "amx-tile"},
    {"amx-bf16", EDX_7, 22, "amx-tile"},
    {"amx", NO_BIT, 0, "amx-int8 amx-bf16"},
    {"avx512", NO_BIT, 0, "avx512cd avx512vl avx512dq avx512bw"},
    {"x86-64-v2", NO_BIT, 0, "sse4.2 cx16 sahf"},
    {"x86-64-v3", NO_BIT, 0, "x86-64-v2 avx2 fma f16c bmi bmi2 lzcnt movbe"},
    {"x86-64-v4", NO_BIT, 0, "x86-64-v3 avx512"},
    {0},
};

// A feature is compiled at the lowest level that has it, so it needs that level too.
static const Feature ARM64_FEATURES[] = {
    {"armv8-a", NO_BIT, 0, ""},
    {"neon", NO_BIT, 0, ""},
    {"crc", CAPS, 7, ""},
    {"aes", CAPS, 3, ""},
    {"sha2", CAPS, 6, ""},
    {"crypto", CAPS, 4, "aes sha2"},
    {"lse", CAPS, 8, ""},
    {"rdm", CAPS, 12, ""},
    {"armv8.1-a", NO_BIT, 0, "crc lse rdm"},
    {"armv8.2-a", NO_BIT, 0, "armv8.1-a"},
    {"fp16", CAPS, 10, "armv8.2-a"},
    {"fp16fml", CAPS, 23, "fp16"},
    {"dotprod", CAPS, 20, "armv8.2-a"},
    {"i8mm", CAPS_2, 13, "armv8.2-a"},
    {"bf16", CAPS_2, 14, "armv8.2-a"},
    {"sve", CAPS, 22, "fp16"},
    {"jscvt", CAPS, 13, ""},
    {"fcma", CAPS, 14, ""},
    {"rcpc", CAPS, 15, ""},
    {"rcpc2", CAPS, 26, ""},
    {"flagm", CAPS, 27, ""},
    {"frint", CAPS_2, 8, ""},
    {"armv8.3-a", NO_BIT, 0, "armv8.2-a jscvt fcma rcpc"},
    {"armv8.4-a", NO_BIT, 0, "armv8.3-a dotprod rcpc2 flagm"},
    {"armv8.5-a", NO_BIT, 0, "armv8.4-a frint"},
    {"armv8.6-a", NO_BIT, 0, "armv8.5-a i8mm bf16"},
    {"sve2", CAPS_2, 1, "armv8.5-a sve"},
    {"armv9-a", NO_BIT, 0, "sve2"},
    {"sme", CAPS_2, 23, "armv9-a bf16"},
    {0},
};

_Static_assert(sizeof AMD64_FEATURES / sizeof(Feature) <= 64, "a FeatureSet has a bit a row");
_Static_assert(sizeof ARM64_FEATURES / sizeof(Feature) <= 64, "a FeatureSet has a bit a row");

static const Feature *features_of(const char *platform)
{
    static const Feature none[] = {{0}};
    return strstr(platform, "-amd64")   ? AMD64_FEATURES
           : strstr(platform, "-arm64") ? ARM64_FEATURES
                                        : none;
}

static bool add_named(const Feature *table, const char *name, size_t length, FeatureSet *set)
{
    for (size_t i = 0; table[i].name; i++) {
        if (strncmp(table[i].name, name, length) != 0 || table[i].name[length])
            continue;
        *set |= (FeatureSet)(table[i].report != NO_BIT) << i;
        for (const char *rest = table[i].implies; *rest; rest += strspn(rest, " ")) {
            size_t size = strcspn(rest, " ");
            add_named(table, rest, size, set);
            rest += size;
        }
        return true;
    }
    return false;
}

bool processor_add(const char *platform, const char *name, FeatureSet *set)
{
    return add_named(features_of(platform), name, strlen(name), set);
}

static void read_reports(uint64_t reports[REPORT_COUNT])
{
#if defined(__x86_64__)
    // Each cpuid traps in a virtual machine, so none is asked twice.
    unsigned top, a, b, c, d;
    __cpuid(0, top, b, c, d);
    __cpuid(1, a, b, c, d);
    reports[ECX_1] = c;
    __cpuid(0x80000001, a, b, c, d);
    reports[ECX_EXTENDED] = c;
    if (top >= 7) {
        __cpuid_count(7, 0, top, b, c, d);
        reports[EBX_7] = b;
        reports[ECX_7] = c;
        reports[EDX_7] = d;
        if (top >= 1) {
            __cpuid_count(7, 1, a, b, c, d);
            reports[EAX_7_1] = a;
        }
    }
    // A register that the OS doesn't save can't be used. Every feature that uses one implies one
    // of these three.
    unsigned saved = 0;
    if (reports[ECX_1] & bit_OSXSAVE)
        __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
    if ((saved & 0x6) != 0x6)
        reports[ECX_1] &= ~(UINT64_C(1) << 28); // avx
    if ((saved & 0xe0) != 0xe0)
        reports[EBX_7] &= ~(UINT64_C(1) << 16); // avx512f
    if ((saved & 0x60000) != 0x60000)
        reports[EDX_7] &= ~(UINT64_C(1) << 24); // amx-tile
#elif defined(__aarch64__)
    reports[CAPS] = getauxval(AT_HWCAP);
    reports[CAPS_2] = getauxval(AT_HWCAP2);
#else
    (void)reports;
#endif
}

FeatureSet processor_probe(void)
{
    uint64_t reports[REPORT_COUNT] = {0};
    read_reports(reports);
    const Feature *table = features_of(system_platform());
    FeatureSet set = 0;
    for (size_t i = 0; table[i].name; i++)
        set |= (reports[table[i].report] >> table[i].bit & 1) << i;
    return set;
}

const char *processor_describe(Pool *pool, const char *platform, FeatureSet set)
{
    const Feature *table = features_of(platform);
    size_t count = 0;
    while (table[count].name)
        count++;
    const char *names = "";
    for (FeatureSet named = 0; count--;) {
        FeatureSet needed = 0;
        processor_add(platform, table[count].name, &needed);
        if (!(needed & ~set) && (needed & ~named)) {
            names = pool_append(pool, names, ",", table[count].name);
            named |= needed;
        }
    }
    return *names || !table->name ? names : table->name;
}
