/* The checks of MPI's use, as a table that has findings and no rows. */
#include "analysis/misuse/misuse.h"
#include "analysis/tables/merger.h"

struct state {
    struct misuse *misuse;
};

static void add_rank(struct merger *merger)
{
    if (!VIEW_COUNT(merger->view, checks))
        return;
    struct state *state = merge_state(merger);
    if (!state->misuse)
        state->misuse = misuse_create(merger->code.symbols);
    misuse_add_rank(state->misuse, merger->view);
}

static struct misuse *misuse_of(const struct merged_table *merged)
{
    return merged->state ? ((const struct state *)merged->state)->misuse : NULL;
}

static void end(struct merger *merger)
{
    if (misuse_of(merger->merged))
        misuse_end(misuse_of(merger->merged), merger->run);
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    if (misuse_of(merged))
        misuse_report(misuse_of(merged), profile);
}

static void clear(struct merged_table *merged)
{
    misuse_destroy(misuse_of(merged));
}

const struct profile_table mpi_checks_table = {.state_size = sizeof(struct state),
                                               .add_rank = add_rank,
                                               .end = end,
                                               .find = find,
                                               .clear = clear};
