/* gpu_site.h: the names and lines of a rank's CUDA calls and kernels. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_GPU_SITE_H
#define RANKWISE_ANALYSIS_SYMBOLS_GPU_SITE_H

#include "analysis/symbols/symbols.h"

/* The kernel whose mangled name is the text KERNEL, or else the one that SITE launches, as a
 * frame's `function` would be. NULL if it is not known. */
const char *gpu_kernel_name(struct symbols *symbols, const struct view *view, uint32_t site,
                            uint32_t kernel);

/* The user's line that made the call SITE, or NULL. */
const struct frame *gpu_site_frame(struct symbols *symbols, const struct view *view, uint32_t site);

#endif
