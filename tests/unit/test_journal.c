#include "journal/journal.h"

#include "base/path.h"
#include "os/folder.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static void encode_again(void *lines, const JournalEvent *event)
{
    journal_encode(lines, event);
}

// Reads a journal with this text after its header, or in place of it.
static bool read_back(const char *text, bool with_header, Buffer *lines)
{
    Arena arena = {0};
    const char *prefix = path_join(&arena, folder_temporary(), "archway-test-");
    const char *folder = folder_make_private(&arena, prefix, NULL);
    const char *path = path_join(&arena, folder, "journal");
    assert_true(!with_header || journal_start(path, NULL));
    assert_true(file_append(path, bytes_of(text), NULL));
    bool valid = journal_read(path, encode_again, lines, NULL);
    folder_remove_tree(folder, NULL);
    arena_free(&arena);
    return valid;
}

static void every_field_survives(void **state)
{
    (void)state;
    const char *line =
        "{\"kind\":\"cicc\",\"unit\":\"a \\\"b\\\"\\n.cu\",\"arch\":\"sm_80\",\"variant\":\"v\","
        "\"outcome\":\"hit\",\"level\":\"step\",\"reason\":\"r\",\"note\":\"n\","
        "\"verdict\":\"same\",\"message\":\"m\",\"nested\":true,\"executed\":true,"
        "\"remote\":true,\"hosting\":true,\"start\":31536000.000001,"
        "\"wall_seconds\":1.5,\"cpu_seconds\":2.5,\"parts_seconds\":0.5,\"saved_seconds\":3.5,"
        "\"peak_memory\":20000000000,\"cache_bytes\":7,\"output_bytes\":8,\"attempts\":2,"
        "\"id\":4503599627370495,\"root\":4,\"host\":5,\"needs\":[6,7],\"queued_seconds\":4.5,"
        "\"lost_seconds\":5.5,\"cores\":2,\"claimed_memory\":9,\"budget_cores\":3,"
        "\"budget_memory\":10}\n";
    Buffer lines = {0};
    assert_true(read_back(line, true, &lines));
    assert_string_equal(buffer_text(&lines), line);
    buffer_free(&lines);
}

static void damaged_lines_are_passed_over(void **state)
{
    (void)state;
    Buffer lines = {0};
    assert_true(read_back("{\"kind\":\"cut\n[]\n{\"kind\":1,\"outcome\":\"ran\"}\n\n"
                          "{\"kind\":\"link\",\"outcome\":\"ran\",\"attempts\":-1}\n",
                          true, &lines));
    assert_string_equal(buffer_text(&lines),
                        "{\"kind\":\"link\",\"unit\":\"\",\"outcome\":\"ran\"}\n");
    buffer_free(&lines);
}

static void another_version_is_refused(void **state)
{
    (void)state;
    Buffer lines = {0};
    assert_false(read_back("{\"journal\":99}\n", false, &lines));
    assert_false(read_back("", false, &lines));
}

static void a_name_that_isnt_utf8_keeps_its_event(void **state)
{
    (void)state;
    Buffer lines = {0};
    journal_encode(&lines, &(JournalEvent){.kind = "k", .unit = "caf\xe9.c"});
    assert_string_equal(buffer_text(&lines), "{\"kind\":\"k\",\"unit\":\"caf?.c\"}\n");
    buffer_free(&lines);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_survives),
        cmocka_unit_test(damaged_lines_are_passed_over),
        cmocka_unit_test(another_version_is_refused),
        cmocka_unit_test(a_name_that_isnt_utf8_keeps_its_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
