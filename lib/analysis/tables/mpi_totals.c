/* What the tables of MPI calls, call sites and regions sum alike. */
#include "analysis/tables/merger.h"

#include "common/sort.h"

void merge_mpi_totals(struct mpi_totals *totals, const struct merger *merger,
                      const struct mpi_record *record)
{
    double longest_s = view_seconds(merger->view, record->longest_ticks);
    totals->calls += record->calls;
    totals->bytes_sent += record->bytes_sent;
    totals->bytes_received += record->bytes_received;
    totals->longest_s = longest_s > totals->longest_s ? longest_s : totals->longest_s;
    spread_add(&totals->time_s, merger->rank, view_seconds(merger->view, record->ticks));
}

int merge_mpi_order(const struct mpi_totals *a, const struct mpi_totals *b)
{
    return LARGER_FIRST(a->time_s.sum, b->time_s.sum);
}
