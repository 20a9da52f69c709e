// Telling kills and lack of memory from compile errors, by what real tools print.
#include "budget/failure.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define GB (UINT64_C(1) << 30)

static const struct {
    FailureKind kind;
    int status;
    const char *messages;
} CASES[] = {
    {FAILURE_KILLED, 137, ""},
    {FAILURE_KILLED, 1, "g++: fatal error: Killed signal terminated program cc1plus\n"},
    {FAILURE_KILLED, 1,
     "g++: \33[01;31m\33[Kfatal error: \33[m\33[KKilled signal terminated program"},
    {FAILURE_KILLED, 1, "gcc-12: fatal error: Getötet signal terminated program cc1\n"},
    {FAILURE_KILLED, 1, "collect2: fatal error: ld terminated with signal 9 [Killed]\n"},
    {FAILURE_KILLED, 1, "a.c:1:2: warning: x\nclang: error: unable to execute command: Killed\n"},
    {FAILURE_KILLED, 9, "nvcc error   : 'cicc' died due to signal 9 (Kill signal)\n"},
    {FAILURE_KILLED, 137, "a.c:1:9: warning: unused variable 'error' [-Wunused]\n"},
    {FAILURE_ALLOCATION, 1, "virtual memory exhausted: Cannot allocate memory\n"},
    {FAILURE_ALLOCATION, 1,
     "\ncc1plus: out of memory allocating 4 bytes after a total of 9 bytes\n"},
    {FAILURE_ALLOCATION, 134, "LLVM ERROR: out of memory\n1.\th.cc:4:53: current parser token\n"},
    {FAILURE_ALLOCATION, 255, "ptxas fatal   : Memory allocation failure\n"},
    {FAILURE_ALLOCATION, 1, "a.cu(7): catastrophic error: out of memory\n"},
    {FAILURE_NO_SPACE, 1, "a.c:9:1: fatal error: error writing to x.s: No space left on device\n"},
    {FAILURE_OWN, 1, "a.c:1:2: error: #error out of memory\n"},
    {FAILURE_OWN, 1, "a.c:1:2: error: #error No space left on device\n"},
    {FAILURE_OWN, 2, "a.cu(3): error: expected a \";\"\n  puts(\"out of memory\")\n"},
    {FAILURE_OWN, 137, "\33[01ma.c:1:2:\33[m \33[01;31merror: \33[mexpected ';'\n"},
    {FAILURE_OWN, 1, "a.c:1:2: warning: x\n    1 | die(\"out of memory\");\nas: bad operand\n"},
    {FAILURE_OWN, 4, "g++: internal compiler error: Segmentation fault signal terminated program"},
    {FAILURE_OWN, 139, ""},
};

static void failures_are_told_apart(void **unused)
{
    (void)unused;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ProcessResult result = {.status = CASES[i].status};
        buffer_add_text(&result.messages, CASES[i].messages);
        FailureKind kind = failure_kind(&result);
        process_result_free(&result);
        if (kind != CASES[i].kind)
            fail_msg("kind %d for: %s", kind, CASES[i].messages);
    }
}

static void a_step_gets_more_room_until_it_has_failed_alone(void **unused)
{
    (void)unused;
    Need need = {.memory = GB};
    assert_true(failure_make_room(&need, FAILURE_KILLED, 1, 3 * GB, 16 * GB));
    assert_true(need.memory == 6 * GB && !need.alone);
    assert_true(failure_make_room(&need, FAILURE_KILLED, 2, 9 * GB, 16 * GB));
    assert_true(need.alone);
    assert_false(failure_make_room(&need, FAILURE_KILLED, 3, 20 * GB, 16 * GB));
}

static void a_step_is_named_long_after_its_usual_time(void **unused)
{
    (void)unused;
    assert_float_equal(failure_patience(&(Need){.seconds = 0.1F}), 30, 0);
    assert_float_equal(failure_patience(&(Need){.seconds = 100}), 2000, 0);
    assert_float_equal(failure_patience(&(Need){.seconds = 1, .guessed = true}), 600, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(failures_are_told_apart),
        cmocka_unit_test(a_step_gets_more_room_until_it_has_failed_alone),
        cmocka_unit_test(a_step_is_named_long_after_its_usual_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
