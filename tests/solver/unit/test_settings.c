#include "../../support/unit.h"

#include "common/config/config.h"
#include "common/error.h"
#include "common/memory.h"
#include "solver/boxes.h"
#include "solver/settings.h"

#include <stdlib.h>

static struct settings settings;

static int read_text(const char *text, struct error *err)
{
    struct config *keys = config_parse_inputs(text, "inputs", 3, err);
    int status = keys ? settings_read(&settings, keys, err) : -1;
    config_destroy(keys);
    return status;
}

static void mistakes_name_their_line_and_cause(void **state)
{
    static const struct {
        const char *text, *place, *cause;
    } cases[] = {
        {"n_cell = 8\nnstep = 3", "inputs:2", "nsteps"},
        {"amrex.verbos = 1", "inputs:1", "verbose"},
        {"n_cell = 0", "inputs:1", "n_cell"},
        {"n_cell = 1 2 3 4", "inputs:1", "has 4 values"},
        {"dim = 3\nn_cell = 8 8", "inputs:2", "each of the 3 axes"},
        {"n_cell = 1000000", "inputs:1", "more than 1e+15 cells"},
        {"n_cell = 64\n\ndt = 1e-4", "inputs:3", "the limit is 4.069010417e-05"},
        {"dt = 0", "inputs:1", "positive"},
        {"diffusivity = -1", "inputs:1", "positive"},
        {"prob_lo = 0 2 0", "inputs:1", "along y"},
        {"bc_lo = fixed", "inputs:1", "only one face along x is periodic"},
        {"bc_lo = fixd", "inputs:1", "insulated"},
        {"bc_hi_value = 300", "inputs:1", "bc_hi=fixed"},
        {"chk_signal = KILL", "inputs:1", "USR1"},
        {"n_cell = 1000\nplot_int = 1\nmax_grid_size = 1", "inputs:3", "raise max_grid_size"},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error err;
        assert_int_equal(read_text(cases[i].text, &err), -1);
        assert_contains(err.text, cases[i].place);
        assert_contains(err.text, cases[i].cause);
    }
}

static void the_printed_limit_and_a_named_excess_are_allowed(void **state)
{
    struct error err;
    (void)state;
    assert_int_equal(read_text("n_cell = 64\ndt = 4.069010417e-05", &err), 0);
    assert_int_equal(read_text("dt = 1\nallow_unstable_dt = 1", &err), 0);
}

static void damaged_inputs_are_refused_or_stable(void **state)
{
    static const char sample[] = "n_cell = 30 20 10\nprob_lo = -1 0 0\nprob_hi = 1 2.5 3\n"
                                 "diffusivity = 2e-1\nbc_lo = fixed periodic insulated\n"
                                 "bc_hi = fixed periodic fixed\nbc_hi_value = 1 0 2\ndt = 1e-3\n"
                                 "plot_int = 5\nmax_grid_size = 8\ninit_width = 0.3\n";
    uint64_t seed = 1;
    int accepted = 0;
    (void)state;
    for (int round = 0; round < 3000; round++) {
        char text[sizeof sample];
        memcpy(text, sample, sizeof text);
        random_damage(&seed, text, sizeof text - 1);
        struct error err;
        if (read_text(text, &err) < 0)
            continue;
        accepted++;
        struct stencil stencil = turn_stencil(turn_choose(&settings.problem), &settings.problem);
        assert_true(stencil.centre >= -1e-8 && stencil.centre <= 1);
    }
    assert_true(accepted > 0);
}

/* As AMReX's tutorial cut these grids. */
static void boxes_are_those_of_amrex(void **state)
{
    static const struct {
        int32_t cells, max_size, count, starts[4];
    } cases[] = {
        {20, 8, 3, {0, 8, 16}},   {50, 16, 4, {0, 14, 26, 38}}, {77, 32, 3, {0, 26, 52}},
        {96, 40, 3, {0, 32, 64}}, {33, 32, 2, {0, 17}},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct plotfile_box domain = {.hi = {cases[i].cells - 1}};
        int64_t max_size[3] = {cases[i].max_size, 1, 1};
        assert_int_equal(boxes_count(&domain, max_size), cases[i].count);
        struct plotfile_box *boxes = boxes_cut(&domain, max_size);
        for (int box = 0; box < cases[i].count; box++)
            assert_int_equal(boxes[box].lo[0], cases[i].starts[box]);
        assert_int_equal(boxes[cases[i].count - 1].hi[0], domain.hi[0]);
        free(boxes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mistakes_name_their_line_and_cause),
        cmocka_unit_test(the_printed_limit_and_a_named_excess_are_allowed),
        cmocka_unit_test(damaged_inputs_are_refused_or_stable),
        cmocka_unit_test(boxes_are_those_of_amrex),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
