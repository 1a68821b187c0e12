#include "../../support/unit.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/rankset.h"

#include <stdlib.h>

static void sets_are_read_and_written_in_their_shortest_form(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"0", "0"},       {"0,1", "0-1"}, {"7,4-6, 0", "0,4-7"}, {"1-3,2-9,5", "1-9"},
        {" ALL ", "all"}, {"", NULL},     {"3-1", NULL},         {"1,", NULL},
        {"-1", NULL},     {"1;2", NULL},  {"99999999999", NULL}, {"al", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rankset set = {0};
        struct error err;
        int status = rankset_parse(&set, cases[i][0], &err);
        assert_int_equal(status, cases[i][1] ? 0 : -1);
        char *text = rankset_text(&set, 0);
        if (cases[i][1])
            assert_string_equal(text, cases[i][1]);
        else
            assert_contains(err.text, "not a set of ranks");
        free(text);
        rankset_clear(&set);
    }
}

static void a_set_agrees_with_an_array_of_flags(void **state)
{
    (void)state;
    enum { RANKS = 200 };
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        struct rankset set = {0};
        bool member[RANKS] = {false};
        for (int i = 0; i < round; i++) {
            int32_t first = (int32_t)random_below(&seed, RANKS - 3);
            struct rank_range range = {first, first + (int32_t)random_below(&seed, 3)};
            rankset_add_range(&set, range);
            for (int32_t rank = range.first; rank <= range.last; rank++)
                member[rank] = true;
        }
        char *text = rankset_text(&set, 0);
        int32_t previous = -1, size = 0;
        for (int32_t rank = 0; rank < RANKS; rank++) {
            assert_int_equal(rankset_has(&set, rank), member[rank]);
            assert_int_equal(rank_list_has(text, rank), member[rank]);
            if (member[rank]) {
                assert_int_equal(rankset_next(&set, previous), rank);
                previous = rank;
                size++;
            }
        }
        assert_int_equal(rankset_next(&set, previous), -1);
        assert_int_equal(rankset_size(&set), size);
        free(text);
        rankset_clear(&set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sets_are_read_and_written_in_their_shortest_form),
        cmocka_unit_test(a_set_agrees_with_an_array_of_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
