// The hash map, with keys as alike as a large project's paths.
#include "base/map.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

enum {
    COUNT = 4000
};

// How far from its own slot the average key lies.
static double mean_distance(const Map *map)
{
    size_t total = 0;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key.data)
            total += (i - map->slots[i].hash) & (map->capacity - 1);
    return (double)total / (double)map->count;
}

static void keys_that_differ_in_one_place_are_spread(void **unused)
{
    (void)unused;
    for (int before = 0; before <= 16; before++) {
        for (int after = 0; after <= 8; after += 2) {
            Arena arena = {0};
            Map map = {0};
            char *key = NULL;
            for (int i = 0; i < COUNT; i++) {
                key = str_format(&arena, "%*s%05d%*s", before, "", i, after, "");
                map_put(&arena, &map, key, key);
            }
            assert_int_equal(map.count, COUNT);
            assert_ptr_equal(map_get(&map, key), key);
            assert_true(mean_distance(&map) < 1);
            arena_free(&arena);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_that_differ_in_one_place_are_spread),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
