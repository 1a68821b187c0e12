/* log_verdict.h: a worded verdict on logs, with every distinct stack that they hold. */
#ifndef RANKWISE_OUTPUT_VERDICT_LOG_VERDICT_H
#define RANKWISE_OUTPUT_VERDICT_LOG_VERDICT_H

#include "analysis/verdict/verdict.h"
#include "output/stacks/stacks_print.h"

/* The notes are left for the caller to print. */
void log_verdict_print(FILE *out, const struct verdict *verdict, enum stack_detail detail);
void log_verdict_write_json(FILE *out, const struct verdict *verdict);

#endif
