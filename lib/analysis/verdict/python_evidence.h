/* python_evidence.h: what the ranks' interpreters have to do with how a run ended.
 * Strings and frames belong to the `struct symbols`. */
#ifndef RANKWISE_ANALYSIS_VERDICT_PYTHON_EVIDENCE_H
#define RANKWISE_ANALYSIS_VERDICT_PYTHON_EVIDENCE_H

#include "analysis/stacks/stacks.h"

/* The exception that ended a rank's script. */
struct python_exception {
    int32_t rank;
    int64_t unix_ns;
    const char *type, *message; /* the message is one line, and may be empty */
    bool is_handled;            /* by an `except` block that called MPI_Abort */
    const struct stack *stack;
};

/* Ranks whose main thread waits at one line, inside the interpreter. */
struct python_wait {
    struct rankset ranks;
    bool is_for_gil; /* otherwise for a lock, which is also what joins and queues wait for */
    const struct frame *where;
};

/* A zeroed struct is empty. */
struct python_evidence {
    struct python_exception *exceptions;
    struct python_wait *waits;
    size_t exception_count, wait_count;
    struct stack_groups stacks;
    bool is_found;          /* some rank found an interpreter */
    const char *unreadable; /* the version of an interpreter that could not be read, or NULL */
};

void python_evidence_add(struct python_evidence *evidence, struct symbols *symbols,
                         const struct view *view);
void python_evidence_clear(struct python_evidence *evidence);

#endif
