// AMD target ids, lists of them, and which code runs where.
#include "gpu/amd_list.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static Arena arena;

static int release(void **state)
{
    (void)state;
    arena_free(&arena);
    return 0;
}

static AmdTarget target(const char *text)
{
    AmdTarget parsed;
    assert_true(amd_target_parse(&arena, text, &parsed, NULL));
    return parsed;
}

static AmdTargets targets(const char *text)
{
    AmdTargets all = {0};
    StrList words = str_split(&arena, text, " ");
    for (size_t i = 0; i < words.count; i++)
        amd_targets_add(&arena, &all, target(words.items[i]));
    return all;
}

// The list in order, or the offset and text of its error.
static const char *expanded(const char *text)
{
    AmdSupport old = {"old", "/old", {5, 2}, .native = targets("gfx90a gfx1030")};
    old.processors = old.known = str_split(&arena, "gfx900 gfx90a gfx1030 gfx9-generic", " ");
    AmdSupport twin = {"twin", "/twin", {5, 2}, .processors = str_split(&arena, "gfx1100", " ")};
    AmdList list = {0};
    AmdTargets result;
    size_t fault = 0;
    Error error;
    if (amd_list_parse(&arena, text, &list, &fault, &error) &&
        amd_list_expand(&arena, &list, &old, &twin, 1, &result, &fault, &error))
        return strlist_join(&arena, amd_list_words(&arena, result), " ");
    return str_format(&arena, "%zu: %s", fault, error.message);
}

static void lists_take_each_tools_spelling(void **state)
{
    (void)state;
    assert_string_equal(
        expanded("gfx9-generic;GFX1030, 90A:XNACK+:sramecc- --offload-arch=gfx900 900"),
        "gfx900 gfx90a:sramecc-:xnack+ gfx1030 gfx9-generic");
    assert_string_equal(expanded("native gfx90a:xnack-"), "gfx90a:xnack- gfx1030");
}

static void mistakes_are_placed(void **state)
{
    (void)state;
    assert_string_equal(expanded("gfx900 gfx1100"),
                        "7: old can't build gfx1100: its clang doesn't know it\n"
                        "  twin can; put /twin first in ARCHWAY_TOOLCHAINS or remove gfx1100");
    assert_true(
        str_starts(expanded("90a:xnack+ 90a:sramecc+:xnack-"), "11: clang can't build both"));
    assert_true(str_starts(expanded("gfx90a:xnack+:xnack-"), "0: \"gfx90a:xnack+:xnack-\" sets"));
    assert_true(str_starts(expanded("gfx900 gfx90a:"), "7: \"gfx90a:\" has the unknown feature"));
    assert_true(str_starts(expanded("gfx-generic"), "0: \"gfx-generic\" is not an AMD"));
}

static void code_runs_on_its_processor_or_family_in_its_mode(void **state)
{
    (void)state;
    assert_true(amd_target_runs_on(target("gfx90a"), target("gfx90a:xnack+")));
    assert_false(amd_target_runs_on(target("gfx90a:xnack-"), target("gfx90a:xnack+")));
    assert_true(amd_target_runs_on(target("gfx9-generic"), target("gfx906")));
    assert_false(amd_target_runs_on(target("gfx9-generic"), target("gfx908")));
    assert_false(amd_target_runs_on(target("gfx1030"), target("gfx1031")));
    assert_false(amd_targets_cover(targets("gfx90a:xnack+"), target("gfx90a")));
    assert_true(amd_targets_cover(targets("gfx90a:xnack+ gfx90a:xnack-"), target("gfx90a")));
}

static void numbers_name_targets(void **state)
{
    (void)state;
    AmdTarget read;
    assert_true(amd_target_from_elf(0x73f, &read));
    assert_string_equal(amd_target_text(&arena, read), "gfx90a:xnack+");
    assert_false(amd_target_from_elf(0xfe, &read));
    assert_string_equal(amd_processor_from_version(&arena, 90010), "gfx90a");
    assert_string_equal(amd_processor_from_version(&arena, 110001), "gfx1101");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_take_each_tools_spelling),
        cmocka_unit_test(mistakes_are_placed),
        cmocka_unit_test(code_runs_on_its_processor_or_family_in_its_mode),
        cmocka_unit_test(numbers_name_targets),
    };
    return cmocka_run_group_tests(tests, NULL, release);
}
