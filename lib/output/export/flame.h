/* flame.h: the sampled call tree as a flame graph. */
#ifndef RANKWISE_OUTPUT_EXPORT_FLAME_H
#define RANKWISE_OUTPUT_EXPORT_FLAME_H

#include "analysis/profile/profile.h"
#include "common/text.h"

#include <stdio.h>

/* Writes at most MOST bytes of a run's TEXT, escaped. */
typedef void flame_text_writer(FILE *out, const char *text, size_t most);

/* A <figure> for a report, as wide as its container, that zooms on a click and stays under about
 * 1 MB. TREE must have entries, and UNIT says whether its "times" are seconds or bytes. */
void flame_write_figure(FILE *out, const struct samples *tree, struct figure (*unit)(double),
                        flame_text_writer *put_text);

#endif
