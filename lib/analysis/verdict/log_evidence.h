/* log_evidence.h: the evidence on a job of which only logs and Backtrace files are left. */
#ifndef RANKWISE_ANALYSIS_VERDICT_LOG_EVIDENCE_H
#define RANKWISE_ANALYSIS_VERDICT_LOG_EVIDENCE_H

#include "analysis/verdict/evidence.h"

/* BACKTRACES, which were read with `logs_only` and are finished, are taken and left empty. The
 * evidence has no folder, profile or waits, and no endings if the logs tell of no failure. */
void evidence_from_logs(struct evidence *evidence, struct backtraces *backtraces);

#endif
