// The readers of source text, preprocessed text, depfiles and nvcc's plan.
#include "compiler/header_scan.h"
#include "compiler/nvcc_plan.h"
#include "compiler/preprocessed.h"
#include "format/depfile.h"
#include "format/escapes.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static Arena arena;

// The names found, then a letter for each flag.
static const char *scanned(const char *text)
{
    HeaderScan scan;
    header_scan(&arena, bytes_of(text), &scan);
    Buffer found = {0};
    for (size_t i = 0; i < scan.names.count; i++)
        buffer_format(&found, scan.names.items[i].quoted ? "'%s' " : "<%s> ",
                      scan.names.items[i].name);
    buffer_format(&found, "%s%s%s%s%s", scan.computed_include ? "I" : "",
                  scan.computed_probe ? "P" : "", scan.uses_date ? "D" : "",
                  scan.uses_timestamp ? "T" : "", scan.embeds_files ? "E" : "");
    return buffer_finish(&found, &arena);
}

static void finds_what_a_source_looks_for(void **state)
{
    (void)state;
    static const char *const CASES[][2] = {
        {"#include <a.h>\n  #  include_next\"b/c.h\"", "<a.h> 'b/c.h' "},
        {"# /* why */ include /* not */ \\\n <a.h>\n%:include <b.h>", "<a.h> <b.h> "},
        {"#include NAME", "I"},
        {"// we include things; options.include = 1; x.include_dirs", ""},
        {"#if defined(__has_include) && __has_include_next ( <a.h> )", "<a.h> "},
        {"#define X_HAS_INCLUDE(x) __has_include(x)\n#if X_HAS_INCLUDE(\"a.h\")", "'a.h' "},
        {"#define __has_include(x) 0\n#define HAVE_A() __has_include(<a.h>)", "<a.h> "},
        {"#if __has_include(NAME)", "P"},
        {"#define HAS __has_include", "P"},
        {"#define X_HAS_INCLUDE __has_include\n#if X_HAS_INCLUDE(<a.h>)", "<a.h> "},
        {"#define HAS X_HAS_INCLUDE", "P"},
        {"#define X_Has_Include __has_include", "P"},
        {"#define X_HAS_INCLUDE_A 1\n#define B X_HAS_INCLUDE_A\n#define Y_HAS_INCLUDE 1", ""},
        {"/*\n * not as X_HAS_INCLUDE(x)\n */", ""},
        {"#if 1 /*\n */ && __has_include(NAME)", "P"},
        {"#define HAVE(x) \\\n __has_include(<x>)", "<x> P"},
        {"// __has_include(x) and __DATE__\nint MY__TIME__, __TIME_T;", ""},
        {"puts(\"http://x\" __DATE__);", "D"},
        {"__TIMESTAMP__", "T"},
        {"asm(\".include \\\"a.s\\\"\");", "E"},
        {"#embed \"a.bin\"", "E"},
        {"int embed; /* x */ embedded();", ""},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(scanned(CASES[i][0]), CASES[i][1]);
}

static const char *flattened(const char *text)
{
    Roots roots = {0};
    roots_add(&roots, "/work", ".");
    Buffer flat = {0};
    preprocessed_flatten(&arena, bytes_of(text), &roots, &flat);
    return buffer_finish(&flat, &arena);
}

static void flattens_all_but_raw_strings(void **state)
{
    (void)state;
    assert_string_equal(flattened("# 7 \"/work/a.h\" 1\n\n  \nint a;\n"),
                        "# 1 \"./a.h\" 1\n#line 1\nint a;\n");
    assert_string_equal(
        flattened("f(1'0, '\"', LR\"x(\n\n)\"\n# 7 \"/work/a\"\n)x\");\n\ng;"),
        "#line 1\nf(1'0, '\"', LR\"x(\n\n)\"\n# 7 \"/work/a\"\n)x\");\n#line 1\ng;\n");
    assert_string_equal(flattened("\"R\" FOOR\"(\"\n\nb"),
                        "#line 1\n\"R\" FOOR\"(\"\n#line 1\nb\n");
}

static size_t line_count(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

static void a_longer_header_moves_no_physical_line(void **state)
{
    (void)state;
    assert_int_equal(line_count(flattened("a;\n# 2 \"k.cu\" 2\nk;")),
                     line_count(flattened("a;\nb;\nR\"(\n)\";\n# 2 \"k.cu\" 2\nk;")));
}

static Preprocessed scan_under(const char *root, const char *text)
{
    Roots roots = {0};
    roots_add(&roots, root, ".");
    Preprocessed scan;
    preprocessed_scan(&arena, bytes_of(text), &roots, "/cuda", &scan);
    return scan;
}

static void only_markers_are_portable(void **state)
{
    (void)state;
    assert_true(digest_equal(scan_under("/a", "# 1 \"/a/k.cu\"\nx").digest,
                             scan_under("/b", "# 1 \"/b/k.cu\"\nx").digest));
    assert_false(digest_equal(scan_under("/a", "R\"(\n# 1 \"/a/k.cu\"\n)\"").digest,
                              scan_under("/b", "R\"(\n# 1 \"/b/k.cu\"\n)\"").digest));
    assert_true(scan_under("/a", "it's R\"(\n").is_ambiguous);
    assert_true(scan_under("/a", "namespace\n{").has_anonymous_namespace);
    assert_false(scan_under("/a", "namespace a { using namespace b; }").has_anonymous_namespace);
    assert_false(scan_under("/a", "# 1 \"/cuda/x\" 1\nnamespace {").has_anonymous_namespace);
}

static void depfiles_keep_odd_names(void **state)
{
    (void)state;
    static const char *const NAMES[] = {"a b.h", "#$.h", "back\\slash.h", "both\\ .h", "c:d.h"};
    Buffer text = {0};
    buffer_add_text(&text, "a\\ b.o other.o:");
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        buffer_format(&text, " \\\n %s", depfile_escape(&arena, NAMES[i]));
    buffer_add_text(&text, "\nphony.h:\n");
    StrList read = {0};
    assert_true(depfile_parse(&arena, buffer_bytes(&text), &read));
    assert_int_equal(read.count, COUNT_OF(NAMES));
    for (size_t i = 0; i < read.count; i++)
        assert_string_equal(read.items[i], NAMES[i]);
    assert_false(depfile_parse(&arena, bytes_of("no rule \\"), &read));
    buffer_free(&text);
}

static void colours_are_stripped(void **state)
{
    (void)state;
    Buffer text = {0};
    buffer_add_text(&text, "\033[01m\033[Ka.c:\033[m [\033]8;;http://x\a-Wall\033]8;;\a]\033");
    escapes_strip(&text);
    assert_string_equal(text.data, "a.c: [-Wall]\033");
    buffer_free(&text);
}

#define TEMP "/s/tmpxft_1_0-"
#define PREPROCESS "#$ A=1\n#$ gcc -E -D \"X=\\\"a b\\\"\" \"k.cu\" -o \"" TEMP "7_k.cpp1.ii\"\n"
#define CICC "#$ cicc -arch compute_80 --module_id_file_name " TEMP "4_k.module_id "

static bool parsed(const char *text, bool literal, Plan *plan)
{
    return plan_parse(&arena, text, (PlanPlaces){"/s", "k.ptx", "/s/output", literal}, plan);
}

static void a_plan_is_read_by_its_files_not_by_position(void **state)
{
    (void)state;
    Plan plan;
    assert_true(parsed("nvcc warning : old\n" PREPROCESS CICC TEMP "7_k.cpp1.ii --later -o k.ptx\n",
                       false, &plan));
    assert_string_equal(plan.warnings, "nvcc warning : old\n");
    assert_string_equal(plan.lines.items[0]->words.items[3], "X=\"a b\"");
    assert_ptr_equal(plan.lines.items[1]->reads.items[0]->writer, plan.lines.items[0]);
    assert_string_equal(strlist_join(&arena, plan.lines.items[1]->words, " "),
                        "cicc -arch compute_80 --module_id_file_name /s/unit.module_id "
                        "/s/unit.compute_80.cpp1.ii --later -o /s/output");
    assert_true(parsed(PREPROCESS CICC TEMP "7_k.cpp1.ii \"$x`y`\" -o k.ptx\n", true, &plan));
}

static void a_plan_with_anything_strange_is_refused(void **state)
{
    (void)state;
    static const char *const ENDINGS[] = {
        TEMP "7_k.cpp1.ii -o other.ptx",
        TEMP "8_k.cpp1.ii -o k.ptx",
        TEMP "7_k.cpp1.ii " TEMP "9_k.new -o k.ptx",
        TEMP "7_k.cpp1.ii -o k.ptx > log",
        TEMP "7_k.cpp1.ii \"$x\" -o k.ptx",
        TEMP "7_k.cpp1.ii -o \"k.ptx",
        TEMP "7_k.cpp1.ii -o k.ptx\n#$ newtool",
        TEMP "7_k.cpp1.ii -o k.ptx\nstray",
    };
    Plan plan;
    for (size_t i = 0; i < COUNT_OF(ENDINGS); i++)
        assert_false(parsed(str_concat(&arena, PREPROCESS CICC, ENDINGS[i]), false, &plan));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_what_a_source_looks_for),
        cmocka_unit_test(flattens_all_but_raw_strings),
        cmocka_unit_test(a_longer_header_moves_no_physical_line),
        cmocka_unit_test(only_markers_are_portable),
        cmocka_unit_test(depfiles_keep_odd_names),
        cmocka_unit_test(colours_are_stripped),
        cmocka_unit_test(a_plan_is_read_by_its_files_not_by_position),
        cmocka_unit_test(a_plan_with_anything_strange_is_refused),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    arena_free(&arena);
    return failed;
}
