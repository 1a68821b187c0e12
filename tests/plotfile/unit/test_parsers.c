/* Damaged files are refused by name, or else work throughout. */
#include "../../support/unit.h"
#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "exercise.h"

#include <glob.h>
#include <stdlib.h>

static void survives_damage_and_any_cut(void **state)
{
    (void)state;
    uint64_t seed = 6;
    for (const struct victim *victim = victims; victim->name; victim++) {
        struct error err;
        size_t size;
        exercise_begin(victim);
        char *whole = file_read(victim->file, 1 << 20, &size, &err), *damaged = xcalloc(size, 1);
        assert_non_null(whole);
        assert_int_equal(exercise(victim, whole, size, &err), 0);
        for (int round = 0; round < 40; round++) {
            memcpy(damaged, whole, size);
            random_damage(&seed, damaged, size < 600 ? size : 600);
            if (exercise(victim, damaged, size, &err) < 0)
                assert_contains(err.text, "plt");
            /* The last two bytes of a header are newlines that nothing depends on. */
            assert_int_equal(exercise(victim, whole, random_below(&seed, size - 2), &err), -1);
            assert_contains(err.text, "plt");
        }
        exercise_end();
        free(damaged);
        free(whole);
    }
}

static void survives_what_the_fuzzer_found(void **state)
{
    (void)state;
    size_t tried = 0;
    for (const struct victim *victim = victims; victim->name; victim++) {
        glob_t found = {0};
        char *pattern = xasprintf("tests/data/plotfile-fuzz/%s-*", victim->name);
        glob(pattern, 0, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++, tried++) {
            struct error err;
            size_t size;
            char *bytes = file_read(found.gl_pathv[i], 1 << 20, &size, &err);
            assert_non_null(bytes);
            exercise_begin(victim);
            if (exercise(victim, bytes, size, &err) < 0)
                assert_contains(err.text, "plt");
            exercise_end();
            free(bytes);
        }
        globfree(&found);
        free(pattern);
    }
    assert_true(tried > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(survives_damage_and_any_cut),
        cmocka_unit_test(survives_what_the_fuzzer_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
