#include "os/env.h"
#include "store/roots.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Arena arena;

static const char *aliased(Roots *roots, const char *path)
{
    roots_add_temporary(&arena, roots, path);
    return roots_aliased(&arena, roots, path);
}

static void random_folders_get_stable_names(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"/t/pip-build-env-x_3k9qa1/overlay/a.h", "/archway/build-env/overlay/a.h"},
        {"/t/pip-install-x_3k9qa1/demo_0123456789abcdef0123456789abcdef", "/archway/source"},
        {"/t/pip-req-build-x_3k9qa1/a.c", "/archway/source/a.c"},
        {"/t/build-via-sdist-x_3k9qa1/demo-1/a.c", "/archway/source/a.c"},
        {"/t/build-env-x_3k9qa1/include", "/archway/build-env/include"},
        {"/t/tmpx_3k9qa1/build/a.o", "/archway/build/build/a.o"},
        {"/t/tmpx_3k9qa1.build-temp/a.o", "/archway/build/a.o"},
        {"/c/uv/builds-v0/.tmpAb3xYz/lib", "/archway/build-env/lib"},
        {"/c/uv/sdists-v9/pypi/demo/1/Q-x_Zk/src/src/a.c", "/archway/source/src/a.c"},
        {"/t/tmpx_3k9qa1/pip-build-env-abcdefgh/a.h", "/archway/build-env/a.h"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(aliased(&(Roots){0}, CASES[i][0]), CASES[i][1]);
}

static void other_folders_keep_their_names(void **state)
{
    (void)state;
    static const char *const PATHS[] = {
        "/t/archway-Ab3xYz/a.ii",   "/home/me/tmp_project/a.c",
        "/t/tmpx_3k9qa12/a.c",      "/t/pip-install-x_3k9qa1",
        "/t/pip-install-x_3k9qa1/", "/src/build-env-settings/a.c",
        "pip-req-build-x_3k9qa1/a", "/",
    };
    for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
        Roots roots = {0};
        roots_add_temporary(&arena, &roots, PATHS[i]);
        assert_int_equal(roots.count, 0);
    }
}

static void two_folders_of_a_kind_stay_apart(void **state)
{
    (void)state;
    Roots roots = {0};
    assert_string_equal(aliased(&roots, "/t/tmpaaaaaaaa/a.h"), "/archway/build/a.h");
    assert_string_equal(aliased(&roots, "/t/tmpbbbbbbbb/a.h"), "/archway/build-2/a.h");
    assert_string_equal(aliased(&roots, "/t/tmpaaaaaaaa/b.h"), "/archway/build/b.h");
}

static void a_checkout_in_a_random_folder_stays_a_checkout(void **state)
{
    (void)state;
    Roots roots = {0};
    roots_add(&roots, "/t/tmpaaaaaaaa/project", ".");
    assert_string_equal(aliased(&roots, "/t/tmpaaaaaaaa/project/a.c"), "./a.c");
    assert_int_equal(roots.count, 1);
}

int main(void)
{
    env_set("TMPDIR", "/t/");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_folders_get_stable_names),
        cmocka_unit_test(other_folders_keep_their_names),
        cmocka_unit_test(two_folders_of_a_kind_stay_apart),
        cmocka_unit_test(a_checkout_in_a_random_folder_stays_a_checkout),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failures;
}
