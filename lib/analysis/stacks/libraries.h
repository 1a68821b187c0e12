/* libraries.h: choosing the user's line in a stack that goes through libraries. */
#ifndef RANKWISE_ANALYSIS_STACKS_LIBRARIES_H
#define RANKWISE_ANALYSIS_STACKS_LIBRARIES_H

#include "analysis/symbols/symbols.h"
#include "rundir/records/records_stack.h"

/* FRAME is in a library that people call but do not write, such as PETSc or HDF5, wherever that
 * was built, whether or not it has lines, and even if it is linked statically or inlined. */
bool frame_is_in_known_library(const struct frame *frame);

/* Judging a frame takes dozens of patterns, and ranks share most of theirs. Zeroed, this is empty.
 * The frames have to outlast it. */
struct judged_frames {
    struct judged_frame {
        const struct frame *frame;
        int merit;
    } slots[1024];
};

/* A zeroed struct is ready to be shown a stack's frames, innermost first. */
struct line_search {
    const struct frame *where; /* the best so far, or NULL */
    const char *called;        /* the library's function that `where` is a call of, or NULL */
    int merit;
    const char *last_function;
    struct judged_frames *judged; /* or NULL */
};

/* True once no later frame can be better. */
bool line_search_add(struct line_search *search, const struct frame *frame);

/* The same for a whole RECORD, which may be NULL. The frame lasts as long as SYMBOLS. */
struct line_search line_search_record(struct symbols *symbols, const struct view *view,
                                      const struct stack_record *record,
                                      struct judged_frames *judged);

#endif
