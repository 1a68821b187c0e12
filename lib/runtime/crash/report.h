/* report.h: writing Backtrace.RANK, as share/doc/reference/backtrace-format.md describes it.
 * Signal-safe. */
#ifndef RANKWISE_RUNTIME_CRASH_REPORT_H
#define RANKWISE_RUNTIME_CRASH_REPORT_H

#include "runtime/crash/cause.h"

#pragma GCC visibility push(hidden)

extern bool report_is_off;

/* Only the process's first cause is written. A later one waits until that is on file. */
void report_write(const struct cause *cause);

/* Remove what was written for CAUSE, if anything: the program has recovered after all. */
void report_withdraw(const struct cause *cause);

#pragma GCC visibility pop

#endif
