/* reports.h: what the checks in this folder share. */
#ifndef RANKWISE_ANALYSIS_MISUSE_REPORTS_H
#define RANKWISE_ANALYSIS_MISUSE_REPORTS_H

#include "analysis/symbols/symbols.h"
#include "common/index.h"
#include "common/rankset.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/mpi_types.h"
#include "rundir/records/view.h"

/* An MPI call at a line. It outlives the view that it came from. */
struct call_site {
    const struct frame *frame; /* NULL for none */
    uint16_t call;
};

struct call_site call_site_of(struct symbols *symbols, const struct view *view, uint64_t site,
                              uint16_t call);
bool call_sites_equal(struct call_site a, struct call_site b);

/* Valid to the end of the statement, as a struct figure is. */
struct phrase {
    char text[256];
};
struct phrase frame_line(const struct frame *frame); /* "halo.c:88" */
struct phrase call_phrase(struct call_site site);    /* "MPI_Send at halo.c:88" */
#define CALL_AT(site) (call_phrase(site).text)

/* One mistake, on however many ranks. */
struct report {
    const char *kind;
    struct call_site site;
    struct rankset ranks;
    int32_t told_rank;    /* whose figures are in the text */
    char *text;           /* RANKS in it stands for those */
    bool names_all_ranks; /* by their numbers, in the text */
};

#define RANKS "\1"
/* The kind of a report that is no finding. */
#define ONLY_A_NOTE "note"

struct reports {
    struct symbols *symbols;
    struct map all; /* of struct report, by kind and lines */
};

/* Count RANK in the report of KIND on these lines. The text is that of the lowest rank. */
struct report *reports_add(struct reports *reports, const char *kind, int32_t rank,
                           struct call_site site, struct call_site other, const char *format, ...)
    __attribute__((format(printf, 6, 7)));
void reports_clear(struct reports *reports);

#define NO_SITE ((struct call_site){0})

/* Its flags from records_checks.h. */
static inline uint32_t checks_flags(const struct view *view)
{
    return VIEW_COUNT(view, checks) ? VIEW_RECORDS(view, checks)->flags : 0;
}

/* It went through MPI_Finalize, and not on its way out after an error. */
static inline bool has_finished(const struct view *view)
{
    return view->rank.flags & RANK_MPI_FINISHED &&
           !(view->rank.state == RANK_EXITED && view->rank.status);
}

#endif
