/* heap_lines.h: from one rank's call paths to the lines that hold its memory. */
#ifndef RANKWISE_ANALYSIS_TABLES_HEAP_LINES_H
#define RANKWISE_ANALYSIS_TABLES_HEAP_LINES_H

#include "analysis/tables/heap.h"
#include "analysis/tables/merger.h"

struct heap_line {
    struct heap_holder holder;
    uint32_t spot;                       /* INDEX_ABSENT for all that has no line of its own */
    double live_bytes;                   /* touched, at the very end */
    double peak_bytes, asked_peak_bytes; /* touched, and asked for */
    double history[HEAP_POINTS];         /* asked for */
};

/* The spot of the line that a user would look at in PATH, or INDEX_ABSENT. */
uint32_t heap_spot_of(struct merger *merger, uint32_t path);
const struct frame *heap_frame_of(struct merger *merger, uint32_t path); /* or NULL */

/* The lines of the rank at hand, for the caller to free. Fills in MEMORY's sizes and holders, and
 * adds the rank to MODEL's tree. */
struct heap_line *heap_lines_of(struct merger *merger, struct heap_model *model,
                                struct rank_memory *memory, size_t *count);

/* heap_paths.c */
void heap_add_to_tree(struct merger *merger, struct heap_model *model, uint32_t path, double bytes);

#endif
