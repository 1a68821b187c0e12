/* print.h: zones in the layout of AMReX's TinyProfiler. */
#ifndef RANKWISE_OUTPUT_TINYPROFILER_PRINT_H
#define RANKWISE_OUTPUT_TINYPROFILER_PRINT_H

#include "analysis/zones/zones.h"

#include <stdio.h>

struct zone_layout {
    /* As tiny_profiler.print_threshold: the smallest zones become one row, "Other", as long as
     * together they stay below this percentage of the run. */
    double other_percent;
    size_t most_rows;  /* the rest go there too; 0 for no limit */
    bool with_slowest; /* two more columns: the slowest rank, and the imbalance */
    bool without_total;
};

/* The line with the total time, then the exclusive table and the inclusive one. */
void zone_table_print(FILE *out, const struct zone_table *table, const struct zone_layout *layout);

#endif
