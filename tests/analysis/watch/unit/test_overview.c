#include "../../../support/unit.h"

#include "common/sigsafe/clock.h"
#include "output/live/overview_print.h"
#include "rundir/records/mpi_calls.h"

#include <stdlib.h>

enum { NODES = 100, PER_NODE = 100, STRAGGLER = 7717, GREEDY = 42 };

static struct beat_node *make_node(int number)
{
    struct beat_node *node = calloc(1, sizeof *node + PER_NODE * sizeof *node->ranks);
    *node = (struct beat_node){.rank_count = PER_NODE,
                               .unix_ns = clock_ns(CLOCK_REALTIME),
                               .job_ranks = NODES * PER_NODE,
                               .period_s = 60};
    snprintf(node->host, sizeof node->host, "node%03d", number);
    for (int i = 0; i < PER_NODE; i++) {
        int rank = number * PER_NODE + i;
        bool waits = rank != STRAGGLER;
        node->ranks[i] =
            (struct beat_rank){.rank = rank,
                               .state = waits ? BEAT_IN_MPI : BEAT_COMPUTING,
                               .call = waits ? CALL_Allreduce : 0,
                               .wall_s = 100,
                               .mpi_share = waits ? 0.9F : 0,
                               .memory_bytes = rank == GREEDY ? 2ULL << 30 : 1ULL << 30,
                               .zone = {"step\033[2J", 1},
                               .hottest = {{"step", 50}}};
    }
    return node;
}

static void ten_thousand_ranks_fit_one_screen_with_the_odd_ones_first(void **state)
{
    (void)state;
    struct beat_node *nodes[NODES];
    for (int i = 0; i < NODES; i++)
        nodes[i] = make_node(i);
    struct overview overview;
    overview_build(&overview, &(struct heartbeats){.nodes = nodes, .count = NODES},
                   &(struct rankset){0});
    char *screen;
    size_t size, lines = 0;
    FILE *out = open_memstream(&screen, &size);
    overview_print(out, &overview, "run", 0, 24, 100);
    fclose(out);

    for (size_t i = 0; i < size; i++)
        lines += screen[i] == '\n';
    assert_int_equal(lines, 24);
    assert_int_equal(overview.rows[0].beat->rank, STRAGGLER);
    assert_int_equal(overview.rows[1].beat->rank, GREEDY);
    assert_contains(screen, "MPI_Allreduce 9999, computing 1");
    assert_contains(screen, "step 50%");
    assert_contains(screen, "and 9983 more, of which 0 differ from the rest");
    assert_null(strchr(screen, '\033'));
    free(screen);
    overview_clear(&overview);
    for (int i = 0; i < NODES; i++)
        free(nodes[i]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ten_thousand_ranks_fit_one_screen_with_the_odd_ones_first)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
