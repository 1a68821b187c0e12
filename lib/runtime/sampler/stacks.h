/* stacks.h: where each thread is, kept in the `stack` table. Signal-safe; errno is not kept.
 *
 * A signal would break a sleep with EINTR, so none is sent. A running thread is interrupted by its
 * own CPU-time timer, which cannot fire while it sleeps, and a blocked one is read from outside. */
#ifndef RANKWISE_RUNTIME_SAMPLER_STACKS_H
#define RANKWISE_RUNTIME_SAMPLER_STACKS_H

#include "runtime/core/recorder.h"
#include "runtime/unwind/proc.h"
#include "runtime/unwind/trail.h"

#include <signal.h>
#include <time.h>

#pragma GCC visibility push(hidden)

enum { MS = 1000000 }; /* in nanoseconds */

/* Why a thread waited for a core. */
enum wait_cause { WAIT_ON_WAKING = 1, WAIT_PREEMPTED = 2 };

/* A thread's time that is in no sample yet. See sampling.c. */
struct unsampled {
    int64_t unpaid_ns;    /* CPU time that later samples make up for; may be below 0 */
    int64_t carried_ns;   /* time queued for a core that the watcher found, for the next sample */
    int64_t explained_ns; /* all the time off a core that is known not to be blocked time */
    int64_t owed_ns;      /* blocked time that has no place yet */
    struct sample_record *last_running, *last_blocked, *last_preempted;
    bool still_blocked;
    int64_t period_ns;              /* the CPU time that a sample stands for */
    long samples, sleeps_at_review; /* since, and as of, the last review of that */

    /* As of its last sample, and of the watcher's last look. */
    struct reading {
        int64_t wall_ns, cpu_ns, explained_ns;
    } sampled, looked;
    struct switches switches;
    uint64_t mpi_mark;
    int64_t queued_ns;

    int64_t in_mpi_ns; /* all that was charged to MPI calls */
    /* Of the waits that may be in carried_ns, and of those in the latest gap between samples. */
    unsigned causes, latest_causes;
};

struct sampler_thread {
    struct recorder_thread *thread;
    bool claimed;   /* held to write `record`, and to read the stack from outside */
    int32_t tid;    /* 0 once it has ended */
    uint32_t flags; /* STACK_MAIN_THREAD, STACK_HELPER */
    clockid_t cpu_clock;
    int32_t timer; /* the kernel's id */
    bool has_timer;
    int64_t timer_ns; /* of CPU time between its signals; 0 when they come only on request */
    struct stack_record *record; /* or NULL */
    int64_t recorded_ns;
    int64_t asked_ns; /* when its timer was last set for a request; 0 if that tick was lost */
    struct unsampled time;
};

#define EACH_WATCHED(item)                                                                         \
    for (struct sampler_thread *item =                                                             \
             watched_from(__atomic_load_n(&recorder_threads, __ATOMIC_ACQUIRE));                   \
         item; item = watched_from(item->thread->next))

static inline struct sampler_thread *watched_from(const struct recorder_thread *thread)
{
    for (; thread; thread = thread->next) {
        struct sampler_thread *watched = __atomic_load_n(&thread->sampler, __ATOMIC_ACQUIRE);
        if (watched && watched->tid)
            return watched;
    }
    return NULL;
}

static inline struct sampler_thread *watched_self(void)
{
    return recorder_self ? recorder_self->sampler : NULL;
}

/* Nobody waits for a claim but a thread that is ending. False if it is held, or the thread gone. */
bool watched_claim(struct sampler_thread *watched);
void watched_release(struct sampler_thread *watched);

/* Have its timer fire as soon as it runs, and then at its period. */
void watched_set_timer(struct sampler_thread *watched);

/* Its CPU clock, or -1 if it has vanished without our hearing of it. */
int64_t watched_cpu_ns(const struct sampler_thread *watched);

/* A number that changes whenever it enters or leaves an MPI call. */
uint64_t watched_mpi_mark(const struct sampler_thread *watched);
/* Its wall time in MPI so far, a call in progress included. */
int64_t watched_mpi_ns(const struct sampler_thread *watched);
/* The thread's MPI call in progress, whose `call` is 0 if there is none. */
struct operation watched_mpi_call(const struct sampler_thread *watched);

/* The next four need the claim. */

/* Returns false unless the thread was blocked all the while. CPU_NS is its clock, just read. */
bool stacks_read_blocked(const struct sampler_thread *watched, int64_t cpu_ns, struct trail *trail);
/* The part above its MPI call, which holds still. It serves a thread that yields its core while it
 * waits there, and so may never meet a tick. Returns false if it is in no call. */
bool stacks_read_above_mpi(const struct sampler_thread *watched, struct trail *trail);
/* FLAGS are enum stack_flag. A stack from the rank's last moments is not replaced. */
void stacks_store(struct sampler_thread *watched, const struct trail *trail, uint32_t flags);
/* It is still blocked where it was. */
void stacks_confirm(struct sampler_thread *watched);

/* Record this thread's stack. CONTEXT is where a signal interrupted it, or NULL for here. */
void stacks_take_own(const ucontext_t *context, uint32_t flags);

/* Bring every other thread's record up to date, or give up within two seconds. */
void stacks_take_others(uint32_t flags);

#pragma GCC visibility pop

#endif
