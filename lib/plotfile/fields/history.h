/* history.h: a series of plotfiles, a line for each, and the first that went bad. */
#ifndef RANKWISE_PLOTFILE_FIELDS_HISTORY_H
#define RANKWISE_PLOTFILE_FIELDS_HISTORY_H

#include "plotfile/fields/series.h"
#include "plotfile/io/narrow.h"

#include <stdio.h>

struct health {
    bool not_finite, unreadable;
};

/* A plotfile that cannot be read is a finding like any other, and the rest are still read. */
struct health history_print(FILE *out, const struct series *series,
                            const struct selection *selection, bool as_json);

#endif
