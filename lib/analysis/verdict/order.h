/* order.h: which rank failed first. One failure brings down every rank, so the first one counts. */
#ifndef RANKWISE_ANALYSIS_VERDICT_ORDER_H
#define RANKWISE_ANALYSIS_VERDICT_ORDER_H

#include "analysis/verdict/endings.h"

/* What a rank did that ended it, if that was not to obey an order to stop. */
enum fault { FAULT_NONE, FAULT_CRASH, FAULT_KILLED, FAULT_EXIT, FAULT_NO_FINALIZE };
enum fault fault_of(const struct ending *ending);

/* The earliest order to stop from outside the job, with the most specific cause that any rank was
 * given. The cause is 0 if there was none. */
struct stop_record order_find_stop(const struct endings *endings);

/* The first rank to fail, or NULL if none did before the job was being ended by STOP, or BY_SLURM.
 */
const struct ending *order_find_first(const struct endings *endings, struct stop_record stop,
                                      bool by_slurm);

/* ENDING failed in the same way as FIRST, and too soon for that to be the reason. */
bool order_shares_fault(const struct ending *ending, const struct ending *first);

/* A rank on another node that only the two nodes' clocks put after FIRST, and not by much; or NULL.
 */
const struct ending *order_find_rival(const struct endings *endings, const struct ending *first);

/* When ENDING failed, by its own node's clock. */
int64_t order_time_of(const struct ending *ending);

#endif
