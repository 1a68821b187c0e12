/* crash_text.h: crash reports in words. */
#ifndef RANKWISE_OUTPUT_VERDICT_CRASH_TEXT_H
#define RANKWISE_OUTPUT_VERDICT_CRASH_TEXT_H

#include "analysis/logs/backtraces.h"

/* Give each group of ALL, which is finished, its heading. */
void backtraces_word(struct backtraces *all);
/* Its cause, MPI call and thread, to go above its stack. The caller frees it. */
char *backtrace_heading(const struct backtrace *backtrace);
/* Sentences on what is missing or doubtful, symbols_remark's included. NULL past the last. */
const char *backtraces_remark(const struct backtraces *all, size_t index);

#endif
