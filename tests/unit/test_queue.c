// The queue of waiting steps, at the size of a large build.
#include "budget/queue.h"

#include "base/vec.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#define MB (UINT64_C(1) << 20)

static QueueEntry entries[20000];

static void add(Queue *queue, uint32_t number, double urgency, uint64_t memory)
{
    queue_add(queue, &entries[number], &entries[number], urgency, number, memory);
}

static void the_window_of_a_long_queue_has_light_steps_too(void **unused)
{
    (void)unused;
    Queue queue = {0};
    add(&queue, 0, 9000, 4000 * MB);
    for (uint32_t i = 1; i < 5000; i++)
        add(&queue, i, i < 4000 ? 10 : 1, (i < 4000 ? 4000 : 100) * MB);
    queue_remove(&queue, &entries[0]);
    void *window[QUEUE_WINDOW];
    size_t count = queue_window(&queue, window);
    assert_int_equal(count, 32 + 4);
    for (size_t i = 0; i < count; i++)
        assert_ptr_equal(window[i], &entries[i < 32 ? i + 1 : 4000 + i - 32]);
}

static void the_most_urgent_comes_first_and_then_the_oldest(void **unused)
{
    (void)unused;
    enum {
        COUNT = 3000,
        URGENCIES = 7
    };
    Queue queue = {0};
    for (uint32_t i = 0; i < COUNT; i++)
        add(&queue, i, i % URGENCIES, MB << i % 13);
    for (uint32_t i = 0; i < COUNT; i += 5)
        queue_remove(&queue, &entries[i]);
    for (uint32_t urgency = URGENCIES; urgency-- > 0;) {
        for (uint32_t i = urgency; i < COUNT; i += URGENCIES) {
            if (i % 5 == 0)
                continue;
            void *window[QUEUE_WINDOW];
            assert_true(queue_window(&queue, window) > 0);
            assert_ptr_equal(window[0], &entries[i]);
            queue_remove(&queue, &entries[i]);
        }
    }
    assert_int_equal(queue.count, 0);
    assert_null(queue.top);
}

static size_t depth_of(const QueueEntry *tree)
{
    if (!tree)
        return 0;
    size_t earlier = depth_of(tree->earlier), later = depth_of(tree->later);
    return 1 + (earlier > later ? earlier : later);
}

// Sources that were never measured all look alike, and arrive in order.
static void steps_that_are_alike_make_a_shallow_tree(void **unused)
{
    (void)unused;
    Queue queue = {0};
    for (uint32_t i = 0; i < COUNT_OF(entries); i++)
        add(&queue, i, 1, 80 * MB);
    assert_in_range(depth_of(queue.top), 15, 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_window_of_a_long_queue_has_light_steps_too),
        cmocka_unit_test(the_most_urgent_comes_first_and_then_the_oldest),
        cmocka_unit_test(steps_that_are_alike_make_a_shallow_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
