// Architecture lists and CPU features. test_gpu_tools.py checks the same against real compilers.
#include "gpu/arch_list.h"
#include "gpu/cpu_features.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static Arena arena;

static const char cuda_13_codes[] = "sm_75\nsm_80\nsm_86\nsm_87\nsm_88\nsm_89\nsm_90\nsm_100\n"
                                    "sm_110\nsm_103\nsm_120\nsm_121\n";

static CudaSupport release(unsigned major, unsigned minor)
{
    return (CudaSupport){.version = {major, minor}};
}

static CudaSupport cuda_13(void)
{
    return (CudaSupport){.version = {13, 0}, .archs = cuda_archs_scan(&arena, cuda_13_codes)};
}

static ArchList parsed(const char *text)
{
    ArchList list = {0};
    size_t fault;
    assert_true(arch_list_parse(&arena, &list, text, 0, &fault, NULL));
    return list;
}

// The list's words, or "OFFSET: MESSAGE".
static const char *expanded_beside(const char *text, CudaSupport toolkit, const CudaSupport *others,
                                   size_t count)
{
    ArchList list = {0};
    size_t fault;
    Error error;
    if (arch_list_parse(&arena, &list, text, 0, &fault, &error) &&
        arch_list_check(&arena, &list, &fault, &error) &&
        arch_list_expand(&arena, &list, &toolkit, others, count, &list, &fault, &error))
        return strlist_join(&arena, arch_list_words(&arena, &list), " ");
    assert_true(error.usage);
    return str_format(&arena, "%zu: %s", fault, error.message);
}

static const char *expanded(const char *text, CudaSupport toolkit)
{
    return expanded_beside(text, toolkit, NULL, 0);
}

static void test_every_spelling(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"80 8.0 sm_80 SM_80 sm80 80-real 8.0-REAL", "80"},
        {"90;75, 86\n80", "75 80 86 90"},
        {"compute_80 80-virtual", "80-virtual"},
        {"8.6+PTX 9.0a 10.0f 12.0+ptx", "86+PTX 90a 100f 120+PTX"},
        {"90A 90-real 90-virtual 90a-virtual", "90+PTX 90a+PTX"},
        {"lto_80 LTO_90a", "lto_80 lto_90a"},
        {"86(80) 8.9(8.0)+PTX", "80-virtual 86(80) 89(80)"},
        {"103(100f) 90a(90)", "90a(90) 103(100f)"},
        {"Ampere", "80 86+PTX"},
        {"turing;Ampere+Tegra;HOPPER", "75+PTX 87 90+PTX"},
        {"Ampere+Tegra+PTX", "87+PTX"},
        {"Blackwell Blackwell+Tegra", "100 103 110 120 121+PTX"},
        {"all", "75 80 86 87 88 89 90 100 103 110 120+PTX 121"},
        {"ALL-MAJOR 90a", "75 80 90 90a 100 110 120+PTX"},
        {"-gencode arch=compute_80,code=sm_80 86", "80 86"},
        {"-gencode=arch=compute_80,code=[sm_80, sm_86,compute_80] sm_90", "80+PTX 86(80) 90"},
        {"--generate-code arch=compute_90,code=\\\"sm_90,compute_90\\\"", "90+PTX"},
        {"arch=compute_80,code=lto_80;arch=compute_90,code=compute_90", "lto_80 90-virtual"},
        {"-gencode arch=compute_80,code=sm_80 \\\n -gencode arch=compute_86,code=sm_86", "80 86"},
        {"-arch=sm_80", "80+PTX"},
        {"-arch sm_90a", "90-virtual 90a+PTX"},
        {"--gpu-architecture=compute_80", "80-virtual"},
        {"-arch=compute_80 -code=sm_80,sm_86 90", "80 86(80) 90"},
        {"-arch=all-major", "75 80 90 100 110 120+PTX"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_string_equal(expanded(cases[i][0], cuda_13()), cases[i][1]);
        assert_string_equal(expanded(cases[i][1], cuda_13()), cases[i][1]);
    }
}

#define NOT_AN_ARCH                                                                                \
    " is not a CUDA architecture\n  write it like 80, 8.6, 90a, 90+PTX, Hopper or all-major"
#define CUT_SHORT                                                                                  \
    "an nvcc flag is cut short\n  write \"-gencode arch=compute_80,code=sm_80\", or 80"

static void test_refusals(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"80 90b", "3: \"90b\"" NOT_AN_ARCH},
        {"8", "0: \"8\"" NOT_AN_ARCH},
        {"12", "0: \"12\"" NOT_AN_ARCH},
        {"8.60", "0: \"8.60\"" NOT_AN_ARCH},
        {"99999999999", "0: \"99999999999\"" NOT_AN_ARCH},
        {"86()", "0: \"86()\"" NOT_AN_ARCH},
        {"compute_80-real", "0: \"compute_80-real\"" NOT_AN_ARCH},
        {"80,Hoper", "3: \"Hoper\" is not a CUDA architecture\n  did you mean \"hopper\"?"},
        {"GFX90A", "0: \"GFX90A\" is not a CUDA architecture\n"
                   "  it is AMD's; list it in a variant that has \"rocm:\""},
        {"80 -gencode", "3: " CUT_SHORT},
        {"-gencode arch=compute_80", "14: " CUT_SHORT},
        {"80a", "0: there is no sm_80a: \"a\" starts at 90, and \"f\" at 100\n  write 80"},
        {"90f", "0: there is no sm_90f: \"a\" starts at 90, and \"f\" at 100\n  write 90"},
        {"100f 100", "5: nvcc can't build both sm_100 and sm_100f\n"
                     "  keep 100f, which runs on every GPU of that family"},
        {"120f all", "5: nvcc can't build both sm_120 and sm_120f\n"
                     "  keep 120f, which runs on every GPU of that family"},
        {"80(86)", "0: nvcc can't make sm_80 from compute_86\n  write sm_80 alone"},
        {"100(90a)", "0: nvcc can't make sm_100 from compute_90a\n  write sm_100 alone"},
        {"110(100f)", "0: nvcc can't make sm_110 from compute_100f\n  write sm_110 alone"},
        {"103a(100a)", "0: nvcc can't make sm_103a from compute_100a\n  write sm_103a alone"},
        {"80 native", "3: \"native\" means this machine's GPUs, and none was found\n"
                      "  list the architectures, as in \"archs: 80 90+PTX\""},
        {"81", "0: CUDA 13.0 can't build sm_81\n  no known release can; this one builds "
               "75 80 86 87 88 89 90 100 103 110 120 121"},
        {"75(70)", "0: CUDA 13.0 can't build sm_70 (it starts at sm_75)\n  CUDA 11.0 to 12.9 can; "
                   "install one and set \"cuda:\" to it, or remove 70"},
        {"80 Pascal", "3: CUDA 13.0 can't build sm_60 (it starts at sm_75)\n  CUDA 11.0 to 12.9 "
                      "can; install one and set \"cuda:\" to it, or remove 60"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(expanded(cases[i][0], cuda_13()), cases[i][1]);
}

static void test_hint_names_an_installed_toolkit(void **state)
{
    (void)state;
    CudaSupport others[] = {release(11, 8), release(12, 4), release(13, 4)};
    assert_string_equal(expanded_beside("80 60", cuda_13(), others, 3),
                        "3: CUDA 13.0 can't build sm_60 (it starts at sm_75)\n"
                        "  CUDA 12.4 can; set \"cuda: 12\" or remove 60");
    assert_string_equal(expanded_beside("120", release(12, 4), others, 3),
                        "0: CUDA 12.4 can't build sm_120 (it ends at sm_90)\n"
                        "  CUDA 13.4 can; set \"cuda: 13\" or remove 120");
    // "cuda: 13" would choose the toolkit that just failed.
    CudaSupport newer = {.version = {13, 9}, .archs = cuda_archs_scan(&arena, "sm_80 sm_90")};
    assert_string_equal(expanded_beside("86", newer, others, 3),
                        "0: CUDA 13.9 can't build sm_86\n"
                        "  CUDA 13.4 can; set \"cuda: 13.4\" or remove 86");
}

static void test_sets_follow_the_toolkit(void **state)
{
    (void)state;
    assert_string_equal(expanded("all-major", release(11, 8)), "35 50 60 70 80 90+PTX");
    assert_string_equal(expanded("Blackwell Blackwell+Tegra", release(12, 8)), "100 101 120+PTX");
    CudaSupport toolkit = cuda_13();
    toolkit.native = cuda_archs_scan(&arena, "sm_89 sm_86 sm_89");
    assert_string_equal(expanded("native", toolkit), "86 89");
    assert_string_equal(expanded("native+PTX", toolkit), "86 89+PTX");
    ArchList with = parsed("80 native");
    ArchList without = parsed("all");
    assert_true(arch_list_wants_native(&with));
    assert_false(arch_list_wants_native(&without));
}

static void test_a_toolkit_is_believed_before_the_table(void **state)
{
    (void)state;
    CudaSupport future = {.version = {15, 0}, .archs = cuda_archs_scan(&arena, "sm_90 sm_140")};
    assert_string_equal(expanded("all 140a", future), "90 140+PTX 140a");
    assert_false(cuda_supports(&future, (CudaArch){80, 0}));
    future.archs = cuda_archs_scan(&arena, "'sm_90','sm_90a','sm_140'. Like sm_XX");
    assert_true(cuda_supports(&future, (CudaArch){90, 'a'}));
    assert_false(cuda_supports(&future, (CudaArch){140, 'a'}));
}

static void test_releases(void **state)
{
    (void)state;
    assert_string_equal(cuda_arch_releases(&arena, (CudaArch){90, 0}), "CUDA 11.8 and later");
    assert_string_equal(cuda_arch_releases(&arena, (CudaArch){90, 'a'}), "CUDA 12.0 and later");
    assert_string_equal(cuda_arch_releases(&arena, (CudaArch){101, 'f'}), "CUDA 12.9");
    assert_null(cuda_arch_releases(&arena, (CudaArch){89, 'a'}));
    CudaSupport old = {.version = {12, 8}, .archs = cuda_archs_scan(&arena, "sm_100")};
    assert_true(cuda_supports(&old, (CudaArch){100, 'a'}));
    assert_false(cuda_supports(&old, (CudaArch){100, 'f'}));
}

static void test_flags(void **state)
{
    (void)state;
    ArchList list = parsed("90a 90+PTX 86(80) lto_80");
    assert_string_equal(strlist_join(&arena, arch_list_compile_flags(&arena, &list), " "),
                        "--generate-code=arch=compute_80,code=[lto_80,sm_86] "
                        "--generate-code=arch=compute_90,code=[sm_90,compute_90] "
                        "--generate-code=arch=compute_90a,code=sm_90a");
    list = parsed("80 lto_80 lto_90");
    assert_string_equal(strlist_join(&arena, arch_list_link_flags(&arena, &list), " "),
                        "--generate-code=arch=compute_80,code=sm_80 "
                        "--generate-code=arch=compute_90,code=sm_90 -dlto");
}

static void test_only_plain_ptx_reaches_later_gpus(void **state)
{
    (void)state;
    ArchList list = parsed("80 90a+PTX 100f-virtual");
    assert_false(arch_list_has_ptx(&list));
    list = parsed("90 compute_75");
    assert_true(arch_list_has_ptx(&list));
}

static const char *cpu_flags(const char *text)
{
    StrList words = str_split(&arena, text, " ");
    CpuFeatures features = {0};
    for (size_t i = 0; i < words.count; i++) {
        assert_non_null(cpu_feature_find(words.items[i]));
        VEC_PUSH(&arena, &features, cpu_feature_find(words.items[i]));
    }
    return strlist_join(&arena, cpu_feature_flags(&arena, features), " ");
}

static void test_cpu_features(void **state)
{
    (void)state;
    assert_string_equal(cpu_flags(""), "");
    assert_string_equal(cpu_flags("avx2 fma f16c"), "-mf16c -mfma -mavx2");
    assert_string_equal(cpu_flags("F16C AVX2 fma3 avx2"), "-mf16c -mfma -mavx2");
    assert_string_equal(cpu_flags("sse4_2 SSE42 AVX-512_VNNI"), "-msse4.2 -mavx512vnni");
    assert_string_equal(cpu_flags("amx-int8 x86_64_v4 x86-64-v2"),
                        "-march=x86-64-v4 -mamx-tile -mamx-int8");
    assert_string_equal(cpu_flags("i8mm asimddp crc"), "-march=armv8.2-a+crc+dotprod+i8mm");
    assert_string_equal(cpu_flags("armv8.6 sve"), "-march=armv8.6-a+sve");
    assert_null(cpu_feature_find("avx3"));
    assert_null(cpu_feature_find(""));
    for (const char *const *name = cpu_feature_names(&arena); *name; name++)
        assert_string_equal(cpu_feature_find(*name)->name, *name);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_spelling),
        cmocka_unit_test(test_refusals),
        cmocka_unit_test(test_hint_names_an_installed_toolkit),
        cmocka_unit_test(test_sets_follow_the_toolkit),
        cmocka_unit_test(test_a_toolkit_is_believed_before_the_table),
        cmocka_unit_test(test_releases),
        cmocka_unit_test(test_flags),
        cmocka_unit_test(test_only_plain_ptx_reaches_later_gpus),
        cmocka_unit_test(test_cpu_features),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
