#include "format/flag_filter.h"
#include "format/quoting.h"
#include "os/folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>

#include <cmocka.h>

static Arena arena;
static FlagFilter filter;

// Words are separated by "|".
static const char *filtered(const char *words)
{
    StrList arguments = str_split(&arena, words, "|");
    assert_true(flag_filter_arguments(&arena, &filter, &arguments, NULL));
    return strlist_join(&arena, arguments, "|");
}

static void write_text(const char *path, const char *text)
{
    assert_true(file_write(path, bytes_of(text), NULL));
}

static const char *text_of(const char *path)
{
    Buffer text = {0};
    assert_true(file_read(path, &text, NULL));
    return buffer_finish(&text, &arena);
}

static void test_lists(void **state)
{
    (void)state;
    assert_string_equal(filtered("-m64|-m640|-Werror=x|-DA=-m64"), "-m640|-DA=-m64");
    assert_string_equal(filtered("-Xcompiler|-m64|-c"), "-c");
    assert_string_equal(filtered("-Xcompiler|-m64 -g,-m64 -O1"), "-Xcompiler|-g -O1");
    assert_string_equal(filtered("-Xcompiler|,\"-m64\",\"-DA=b c\""), "-Xcompiler|\"-DA=b c\"");
    assert_string_equal(filtered("--compiler-options=-m64,-g"), "--compiler-options=-g");
    assert_string_equal(filtered("-Xclang|-m64|-Wl,-m64,a b|-Wa,-m64"), "-Wl,a b");
}

static void test_all_else_keeps_its_spelling(void **state)
{
    (void)state;
    const char *words = "-Xcompiler|,'-DA=x -m64',-DB=1\\,-m64,|-Wl,,a|@absent|@|-Xcompiler";
    assert_string_equal(filtered(words), words);
    const char *text = "-DA=\\\"b\\\"  -m64\n'-I c' -Xcompiler \"-m64 -g -O1\"";
    assert_true(flag_filter_text(&arena, &filter, &text, NULL));
    assert_string_equal(text, "-DA=\\\"b\\\" '-I c' -Xcompiler \"-g -O1\"");
}

static void test_files(void **state)
{
    (void)state;
    write_text("clean", "-g\n");
    write_text("inner", "-m64 -O1");
    write_text("outer", "@clean @inner");
    write_text("loop", "@loop");
    assert_string_equal(filtered("@clean|-optf|clean,loop"), "@clean|-optf|clean,loop");

    StrList outer = split_response_file(&arena, text_of(filtered("@outer") + 1));
    assert_string_equal(outer.items[0], "@clean");
    const char *copy = outer.items[1] + 1;
    assert_string_equal(text_of(copy), "-O1");
    assert_string_equal(filtered("--options-file=clean,inner|-Wl,@inner"),
                        str_format(&arena, "--options-file=clean,%s|-Wl,@%s", copy, copy));
    assert_string_equal(text_of("inner"), "-m64 -O1");

    StrList arguments = str_split(&arena, "@inner", " ");
    FlagFilter nowhere = {filter.patterns, "clean"};
    assert_false(flag_filter_arguments(&arena, &nowhere, &arguments, NULL));
}

int main(void)
{
    const char *prefix = str_concat(&arena, folder_temporary(), "/archway-test-");
    const char *folder = folder_make_private(&arena, prefix, NULL);
    if (!folder || !folder_enter(folder, NULL))
        return 1;
    filter = (FlagFilter){str_split(&arena, "-m64 -Werror*", " "), "cache"};
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_lists),
        cmocka_unit_test(test_all_else_keeps_its_spelling),
        cmocka_unit_test(test_files),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    folder_remove_tree(folder, NULL);
    arena_free(&arena);
    return failed;
}
