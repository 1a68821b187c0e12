/* series.h: the plotfiles named on a command line, in the order of their steps. */
#ifndef RANKWISE_PLOTFILE_FIELDS_SERIES_H
#define RANKWISE_PLOTFILE_FIELDS_SERIES_H

#include <stdbool.h>
#include <stddef.h>

struct series {
    char **paths;
    size_t count;
    bool is_series;   /* several were named, or a folder of them */
    size_t old_count; /* NAME.old.* that were left out */
};

/* A folder that is no plotfile stands for the plotfiles in it. Numbers in names sort by value. */
struct series series_gather(char *const *arguments, size_t count);
void series_free(struct series *series);

#endif
