/* threads.h: which of a rank's threads shows where it is. */
#ifndef RANKWISE_ANALYSIS_STACKS_THREADS_H
#define RANKWISE_ANALYSIS_STACKS_THREADS_H

#include "analysis/symbols/symbols.h"
#include "rundir/records/view.h"

/* The stack of the thread that ended the process; else of one at work that the main thread waits
 * for; else of the main thread. NULL if none was recorded. */
const struct stack_record *thread_leading_stack(struct symbols *symbols, const struct view *view);

/* The MPI call that THREAD is in, or NULL. */
const struct operation *thread_call(const struct view *view, uint32_t thread);

/* Was RECORD taken under the call at SITE? */
bool thread_is_at_site(struct symbols *symbols, const struct view *view,
                       const struct stack_record *record, uint64_t site);

/* As stack_where, for a frame that lasts as long as SYMBOLS. RECORD may be NULL. */
const struct frame *thread_where(struct symbols *symbols, const struct view *view,
                                 const struct stack_record *record);

#endif
