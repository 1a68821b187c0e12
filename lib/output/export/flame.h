/* flame.h: the sampled call tree as a flame graph. */
#ifndef RANKWISE_OUTPUT_EXPORT_FLAME_H
#define RANKWISE_OUTPUT_EXPORT_FLAME_H

#include "analysis/profile/profile.h"

/* One <svg> element, as wide as its container, that zooms on a click. It serves as a file and
 * inside an HTML page, and stays under about 1 MB. PROFILE must have samples. */
void flame_write_svg(FILE *out, const struct profile *profile);

#endif
