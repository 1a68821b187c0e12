/* memcheck_log.h: the first error in a log of Valgrind's memcheck that is the program's own. */
#ifndef RANKWISE_ANALYSIS_LOGS_MEMCHECK_LOG_H
#define RANKWISE_ANALYSIS_LOGS_MEMCHECK_LOG_H

#include "analysis/stacks/stacks.h"

struct memcheck_error {
    char *what; /* "Invalid write of size 4" */
    struct stack stack;
    char *detail;        /* "Address 0x10 is 0 bytes after a block of size 40 alloc'd", or NULL */
    struct stack origin; /* where what `detail` speaks of happened */
};

/* False, with nothing to clear, if TEXT has no such error. TEXT is changed. Errors with no frame of
 * the user's, and those in MPI's start and end, are the libraries' noise. */
bool memcheck_error_parse(struct memcheck_error *error, struct symbols *symbols, char *text);
void memcheck_error_clear(struct memcheck_error *error);

#endif
