/* plan.h: a first pass over a viewer's series, which finds NaN and Inf and decides what fits. */
#ifndef RANKWISE_PLOTFILE_RENDER_PLAN_H
#define RANKWISE_PLOTFILE_RENDER_PLAN_H

#include "plotfile/render/frame.h"

struct frame_findings {
    struct nonfinite inside; /* the chosen variables, levels and region, in every slice */
    char *outside;           /* the same of all the rest, as text; NULL for none */
    bool searched_outside;
};

struct plan {
    struct frame first; /* kept open, since the others follow its variables */
    struct frame_findings *findings;
    size_t frame_count;
    int slices; /* for frame_cut */
    double bytes;
};

/* Refuses a page that no browser could show. Free the plan even if this fails. */
int plan_make(struct plan *plan, const struct series *series, const struct render_options *options,
              struct error *err);
void plan_free(struct plan *plan);

#endif
