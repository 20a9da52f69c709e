#include "gpu/arch_spelling.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

// NULL where the spelling must be refused.
static const struct {
    const char *list, *spelled[4];
} CASES[] = {
    {"75 8.6", {"75-real;86-real", "7.5 8.6", "7.5 8.6", "75 86"}},
    {"80 86+PTX", {"80-real;86", "8.0 8.6+PTX", NULL, NULL}},
    {"75-virtual", {"75-virtual", NULL, NULL, NULL}},
    {"90 120", {"90-real;120-real", "9.0 12.0", NULL, "90 120"}},
    {"89 90a 100a", {"89-real;90a-real;100a-real", "8.9 9.0a 10.0a", "8.9 9.0a 10.0a", NULL}},
    {"120f", {"120f-real", NULL, "12.0f", NULL}},
    {"80 86(80)", {NULL, NULL, NULL, "80 86(80)"}},
    {"lto_80", {NULL, NULL, NULL, NULL}},
};

static void test_each_tool_gets_the_whole_list_or_none(void **state)
{
    (void)state;
    Arena arena = {0};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ArchList list = {0};
        size_t fault;
        Error error = {0};
        assert_true(arch_list_parse(&arena, &list, CASES[i].list, 0, &fault, &error));
        for (ArchSpelling spelling = SPELLING_CMAKE; spelling <= SPELLING_PADDLE; spelling++) {
            const char *wanted = CASES[i].spelled[spelling];
            const char *spelled = arch_list_spell(&arena, &list, spelling, &error);
            assert_string_equal(spelled ? spelled : "refused", wanted ? wanted : "refused");
            assert_true(spelled || error.usage);
        }
    }
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_each_tool_gets_the_whole_list_or_none)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
