#include "common/index.h"
#include "common/memory.h"

#include "../../support/unit.h"

#include <stdlib.h>

static void keeps_items_in_order_of_first_sight(void **state)
{
    (void)state;
    enum { COUNT = 5000 };
    struct map pairs = {0}, names = {0};
    for (int round = 0; round < 2; round++)
        for (uint32_t i = 0; i < COUNT; i++) {
            char *name = xasprintf("name %u", i);
            void **slots[] = {map_slot(&pairs, (uint64_t)(i / 2) << 40, i % 2),
                              map_named_slot(&names, name)};
            for (size_t s = 0; s < COUNT_OF(slots); s++) {
                assert_int_equal(*slots[s] != NULL, round);
                *slots[s] = *slots[s] ? *slots[s] : xstrdup(name);
            }
            assert_string_equal(pairs.items[i], name);
            assert_string_equal(names.items[i], name);
            free(name);
        }
    assert_int_equal(pairs.count, COUNT);
    assert_string_equal(map_find(&pairs, (uint64_t)3 << 40, 1), "name 7");
    assert_null(map_find(&pairs, 3, 1));
    map_clear(&pairs);
    map_clear(&names);
    assert_null(map_find(&pairs, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_items_in_order_of_first_sight)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
