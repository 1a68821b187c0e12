/* flame.h: the sampled call tree as a flame graph. */
#ifndef RANKWISE_OUTPUT_EXPORT_FLAME_H
#define RANKWISE_OUTPUT_EXPORT_FLAME_H

#include "analysis/profile/profile.h"

#include <stdio.h>

/* Writes at most MOST bytes of a run's TEXT, escaped. */
typedef void flame_text_writer(FILE *out, const char *text, size_t most);

/* One <svg> element, as wide as its container, that zooms on a click. It serves as a file and
 * inside an HTML page, and stays under about 1 MB. PROFILE must have samples. */
void flame_write_svg(FILE *out, const struct profile *profile, flame_text_writer *put_text);
/* The same for a TREE that has bytes in place of its times. */
void flame_write_bytes(FILE *out, const struct profile *profile, const struct samples *tree,
                       flame_text_writer *put_text);

#endif
