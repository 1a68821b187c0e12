/* field.h: the temperature, spread over all ranks, and its advance in time. */
#ifndef RANKWISE_SOLVER_FIELD_H
#define RANKWISE_SOLVER_FIELD_H

#include "solver/pages.h"
#include "solver/patch.h"
#include "solver/turn.h"

struct field_options {
    char kernel[16]; /* empty for the fastest on each rank */
    /* On one node there is nothing to hide, since the cores themselves move the messages. */
    enum { OVERLAP_BETWEEN_NODES, OVERLAP_ALWAYS, OVERLAP_NEVER } overlap;
    bool for_gpu; /* one patch a rank, not turned, which gpu.h advances */
    bool poison;  /* new cells are signalling NaNs, not zero */
};

struct field {
    struct problem problem;
    struct plotfile_box owned; /* by this rank, if it has patches */
    struct turn turn;          /* from those two to the partition and the patches */
    struct partition partition;
    const struct kernel *kernel;
    struct patch *patches;
    int patch_count;
    int height;                       /* how many steps the cells lie above where they started */
    bool overlap;                     /* of messages and passes */
    bool can_interleave, interleaved; /* the rows, as struct kernel describes */
    struct halo *halo;
    struct pages memory;
};

/* Collective. */
struct field *field_create(const struct problem *problem, const struct field_options *options,
                           struct error *err);
void field_destroy(struct field *field); /* accepts NULL */

/* Collective. Not for a GPU's field. */
void field_advance(struct field *field, int64_t steps);

/* Expect STEPS steps before the cells are next read, and lay them out to suit. Every rank must make
 * the same calls. Only after 0 can cells be got or put. */
void field_expect_steps(struct field *field, int64_t steps);

/* Call TASK for each patch, on the thread that always has it. */
typedef void patch_task(const struct field *field, int index, const void *context);
void field_each_patch(const struct field *field, patch_task *task, const void *context);

/* The cells that patch INDEX owns, along the problem's own axes. */
struct array field_patch_cells(const struct field *field, int index);

/* Copy the cells of ARRAY that this rank owns out of the field, or into it. */
void field_get(const struct field *field, const struct array *array);
void field_put(const struct field *field, const struct array *array);

#endif
