/* heap_lines.h: from one rank's call paths to the lines that hold its memory. */
#ifndef RANKWISE_ANALYSIS_TABLES_HEAP_LINES_H
#define RANKWISE_ANALYSIS_TABLES_HEAP_LINES_H

#include "analysis/tables/heap.h"
#include "analysis/tables/merger.h"

struct heap_line {
    const struct frame *where;
    uint32_t spot;                       /* INDEX_ABSENT for all that has no line of its own */
    bool has_history;                    /* only a line that held 1 MiB has one */
    double asked_bytes, touched_bytes;   /* at the moment that struct rank_memory is of */
    double live_bytes;                   /* touched, at the very end */
    double peak_bytes, asked_peak_bytes; /* touched, and asked for */
    double bytes_per_s;                  /* 0 unless it kept growing to the end */
    double history[HEAP_POINTS];         /* asked for */
};

/* The lines of the rank at hand, which last until the next call. Fills in MEMORY's sizes, holders
 * and leak, and adds the rank to MODEL's tree. */
const struct heap_line *heap_lines_of(struct merger *merger, struct heap_model *model,
                                      struct rank_memory *memory, size_t *count);
void heap_scratch_destroy(struct heap_scratch *scratch); /* accepts NULL */

/* heap_growth.c: set the rate of each of LINES, and MEMORY's leak. The history ends at END_S. */
void heap_find_growth(const struct view *view, double end_s, struct heap_line *lines, size_t count,
                      struct rank_memory *memory);

/* heap_paths.c: the spot of the line that a user would look at in PATH, or INDEX_ABSENT. The path
 * gets TREE_BYTES in the tree, unless that is 0. */
uint32_t heap_spot_of(struct merger *merger, uint32_t path, double tree_bytes);
const struct frame *heap_frame_of(struct merger *merger, uint32_t path); /* or NULL */
void heap_paths_destroy(struct heap_paths *paths);                       /* accepts NULL */

static inline struct heap_holder heap_holder_of(const struct heap_line *line)
{
    return (struct heap_holder){line->where, (float)line->asked_bytes, (float)line->touched_bytes};
}

#endif
