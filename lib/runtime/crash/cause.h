/* cause.h: why a rank is ending, and how that is put into words. Signal-safe. */
#ifndef RANKWISE_RUNTIME_CRASH_CAUSE_H
#define RANKWISE_RUNTIME_CRASH_CAUSE_H

#include "common/sigsafe/safe_text.h"
#include "runtime/sampler/stacks.h"

#pragma GCC visibility push(hidden)

enum cause_kind {
    CAUSE_SIGNAL,
    CAUSE_ABORT,
    CAUSE_ASSERTION,
    CAUSE_EXCEPTION,
    CAUSE_MPI_ABORT,
    CAUSE_MPI_ERROR,
    CAUSE_STOPPED,
};

struct cause {
    enum cause_kind kind;
    int64_t unix_ns;
    struct recorder_thread *thread; /* NULL for one that is not recorded */
    int32_t tid;
    uint16_t mpi_call;
    int code;            /* MPI's */
    const char *message; /* or NULL */
    const char *exception;

    /* For a signal; otherwise `signal` is 0, and the stack is the caller's. */
    int signal;
    siginfo_t info;
    struct registers registers;
    enum access access;
};

/* Something that is happening now, on this thread. INFO and CONTEXT are NULL but for a signal. */
struct cause cause_now(enum cause_kind kind, const siginfo_t *info, const ucontext_t *context);

/* This thread is about to call abort() for this reason. MESSAGE is borrowed. */
void cause_explain_abort(enum cause_kind kind, const char *message);
/* Where glibc leaves the text of a failed assert or heap check. */
struct glibc_abort_message {
    unsigned size;
    char text[];
};
extern struct glibc_abort_message **cause_glibc_message;
extern uintptr_t cause_libc_abort; /* libc's own, behind any wrappers */

bool cause_has_address(const struct cause *cause);
bool cause_is_stack_overflow(const struct cause *cause);

/* "SIGSEGV writing address 0x0" */
void cause_describe(const struct cause *cause, struct safe_text *text);
const char *cause_kind_name(enum cause_kind kind);
const char *cause_access_name(enum access access); /* NULL if unknown */

/* Walk the stack that it happened on, as a struct walk would. */
bool cause_unwind(const struct cause *cause, bool (*visit)(const struct frame *, void *),
                  void *context);

/* If FRAME, the Nth caller of abort(), shows that an uncaught exception led to it, fill that in. */
void exception_examine(struct cause *cause, const struct frame *frame, unsigned n);

#pragma GCC visibility pop

#endif
