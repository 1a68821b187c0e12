/* Which failure came first, on one node and on nodes whose clocks disagree. */
#include "../../../support/unit.h"

#include "analysis/verdict/order.h"
#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <signal.h>

enum { RANKS = 3, NOBODY = -1 };
enum how { WELL, CRASH, MPI_ERROR, EXIT, EXIT_IN_MPI, KILLED, OBEYED };

/* Times are milliseconds by the rank's own node, 0 or 1. */
struct fate {
    enum how how;
    int at, node;
    int stop_cause, stop_at, started;
};

#define HERE(how_, at_)                                                                            \
    {                                                                                              \
        .how = (how_), .at = (at_)                                                                 \
    }
#define THERE(how_, at_)                                                                           \
    {                                                                                              \
        .how = (how_), .at = (at_), .node = 1                                                      \
    }
#define TOLD(how_, at_, node_, cause, when)                                                        \
    {                                                                                              \
        .how = (how_), .at = (at_), .node = (node_), .stop_cause = (cause), .stop_at = (when)      \
    }

static const struct row {
    const char *name;
    int first, rival, sharing; /* how many share the fault, with the first */
    struct fate fates[RANKS];
} rows[] = {
    {"nobody fails", NOBODY, NOBODY, 0, {HERE(WELL, 9)}},
    {"the earliest", 1, NOBODY, 1, {HERE(CRASH, 500), HERE(CRASH, 100), HERE(EXIT, 300)}},
    {"a tie goes to the lowest rank", 0, NOBODY, 2, {HERE(CRASH, 100), HERE(CRASH, 100)}},
    {"alike within 40 ms", 2, NOBODY, 2, {HERE(EXIT, 141), HERE(EXIT, 140), HERE(EXIT, 100)}},
    {"unlike within 40 ms", 0, NOBODY, 1, {HERE(EXIT, 100), HERE(CRASH, 101)}},
    {"MPI's error is an echo", 1, NOBODY, 1, {HERE(MPI_ERROR, 100), HERE(KILLED, 590)}},
    {"so is an exit inside MPI", 1, NOBODY, 1, {HERE(EXIT_IN_MPI, 100), HERE(CRASH, 300)}},
    {"but not for long", 0, NOBODY, 1, {HERE(MPI_ERROR, 100), HERE(KILLED, 610)}},
    {"obeying is no fault", NOBODY, NOBODY, 0, {TOLD(OBEYED, 200, 0, STOP_SIGNAL, 100)}},
    {"a crash long after a stop",
     NOBODY,
     NOBODY,
     0,
     {TOLD(OBEYED, 200, 0, STOP_SIGNAL, 100), HERE(CRASH, 400)}},
    {"a crash just after a stop",
     1,
     NOBODY,
     1,
     {TOLD(OBEYED, 200, 0, STOP_SIGNAL, 100), HERE(CRASH, 250)}},
    {"a slow clock's rank was told of the failure",
     1,
     NOBODY,
     1,
     {TOLD(CRASH, 200, 1, STOP_OTHER_RANK, 100), HERE(EXIT, 5000)}},
    {"a slow clock's stop",
     1,
     NOBODY,
     1,
     {TOLD(OBEYED, 200, 1, STOP_SIGNAL, 100), HERE(CRASH, 5000),
      TOLD(OBEYED, 5200, 0, STOP_SIGNAL, 5100)}},
    {"close, on two clocks", 0, 1, 1, {HERE(CRASH, 100), THERE(EXIT, 600), THERE(EXIT, 900)}},
    {"far apart, on two clocks", 0, NOBODY, 1, {HERE(CRASH, 100), THERE(EXIT, 9000)}},
    {"far apart, as were their starts",
     0,
     1,
     1,
     {HERE(CRASH, 100), {.how = EXIT, .at = 9000, .node = 1, .started = 8500}}},
    {"an echo on another node is no rival",
     0,
     NOBODY,
     1,
     {HERE(CRASH, 100), THERE(MPI_ERROR, 150)}},
};

static int64_t unix_ns(int milliseconds)
{
    return 1800000000000000000 + milliseconds * 1000000LL;
}

static struct ending ending_of(int32_t rank, const struct fate *fate)
{
    static const char *const hosts[] = {"n1", "n2"};
    static struct stack_group no_stack;
    static const struct backtrace crash = {.kind = CRASH_SIGNAL, .group = &no_stack},
                                  mpi_error = {.kind = CRASH_MPI_ERROR, .group = &no_stack};
    static const struct ending kinds[] = {
        [WELL] = {.state = RANK_EXITED},
        [CRASH] = {.state = RANK_SIGNALLED, .status = SIGSEGV, .backtrace = &crash},
        [MPI_ERROR] = {.state = RANK_EXITED, .status = 1, .backtrace = &mpi_error},
        [EXIT] = {.state = RANK_EXITED, .status = 1},
        [EXIT_IN_MPI] = {.state = RANK_EXITED, .status = 1, .call = CALL_Barrier},
        [KILLED] = {.state = RANK_SIGNALLED, .status = SIGKILL},
        [OBEYED] = {.state = RANK_SIGNALLED, .status = SIGTERM},
    };
    struct ending ending = kinds[fate->how];
    ending.rank = rank;
    ending.flags = RANK_SUPERVISED;
    ending.host = hosts[fate->node];
    ending.unix_ns = unix_ns(fate->at);
    ending.start_unix_ns = unix_ns(fate->started);
    if (fate->stop_cause)
        ending.stop = (struct stop_record){fate->stop_cause, SIGTERM, unix_ns(fate->stop_at)};
    return ending;
}

static void test_each_order_of_failures(void **state)
{
    (void)state;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        struct ending items[RANKS];
        struct endings endings = {.items = items, .count = RANKS};
        for (int32_t rank = 0; rank < RANKS; rank++)
            items[rank] = ending_of(rank, &row->fates[rank]);
        const struct ending *first = order_find_first(&endings, order_find_stop(&endings), false);
        const struct ending *rival = first ? order_find_rival(&endings, first) : NULL;
        int sharing = 0;
        for (int32_t rank = 0; first && rank < RANKS; rank++)
            sharing += order_shares_fault(&items[rank], first);
        int first_rank = first ? first->rank : NOBODY, rival_rank = rival ? rival->rank : NOBODY;
        if (first_rank != row->first || rival_rank != row->rival || sharing != row->sharing)
            fail_msg("%s: first %d, rival %d, shared by %d", row->name, first_rank, rival_rank,
                     sharing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_each_order_of_failures)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
