/* remarks.h: what the command says about pictures and about a viewer alike. */
#ifndef RANKWISE_PLOTFILE_RENDER_REMARKS_H
#define RANKWISE_PLOTFILE_RENDER_REMARKS_H

#include "plotfile/render/render.h"

/* FOUND, such as "3 NaN in T", is in FRAME, and no earlier frame has any. */
void remark_first_bad(struct words *remarks, const struct series *series, size_t frame,
                      const char *found);

/* Says nothing unless a lone --min or --max lies beyond all of RANGE. */
void remark_unused_end(struct words *remarks, struct plotfile_range range,
                       const struct render_options *options, const char *variable);

#endif
