/* recorder.h: the runtime's core, which every recorder plugs into. */
#ifndef RANKWISE_RUNTIME_RECORDER_H
#define RANKWISE_RUNTIME_RECORDER_H

#include "rundir/records/segment.h"
#include "runtime/core/range.h"

#include <signal.h>
#include <stdbool.h>

#define RECORDER_EXPORT __attribute__((visibility("default")))
/* Reaching such a variable never calls into the loader, so it is quick and signal-safe. */
#define RECORDER_TLS __thread __attribute__((tls_model("initial-exec")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#pragma GCC visibility push(hidden)

/* NULL while nothing is recorded: in a shell, before recording starts, in a forked child. */
extern struct segment *recorder_segment;

/* Above 0 while this thread runs the runtime's own code, whose I/O is not the program's. */
extern RECORDER_TLS int recorder_inside;

/* Above 0 while this thread is in a library's start-up, such as MPI_Init. */
extern RECORDER_TLS int recorder_library_depth;
/* This thread is a library's helper: it was started during such a start-up, or by another helper.
 */
extern RECORDER_TLS bool recorder_in_helper;

/* Recording starts on loading in a program that is linked with MPI or with us, or that a supervisor
 * started. In any other it starts at the first zone, or at MPI_Init. */
enum start_reason { START_ON_LOADING, START_FOR_API, START_FOR_MPI };

/* Start if REASON allows; returns whether recording is on. Thread-safe. */
bool recorder_start(enum start_reason reason);

enum { ZONE_NAMES = 4096 };

/* A thread's private state. It passes, as it is, to a later thread once this one has ended. */
struct recorder_thread {
    struct thread_record *record;
    struct zone_record *zone; /* the innermost open one, or a stand-in with id 0 */
    uint32_t id;              /* of `record` */
    bool taken;
    struct recorder_thread *next;
    uintptr_t pthread;
    struct range stack;  /* the program's, as far as it is surely there */
    stack_t our_stack;   /* for signal handlers, and for recorder_on_own_stack */
    stack_t their_stack; /* the alternate signal stack that the program believes it has */
    /* State that other parts read too, NULL until its part sets it. Also see recorder_state. */
    struct mpi_thread *mpi;
    struct sampler_thread *sampler;
    struct timeline_thread *timeline; /* set only if something wants single events */
    struct zone_thread *named_zones;
    struct zone_record no_zone;
    struct zone_record *zones[ZONE_NAMES]; /* by name number */
};

/* NULL until recorder_thread has been called on this thread. Signal-safe. */
extern RECORDER_TLS struct recorder_thread *recorder_self;
/* All of them, in use or not. The list only grows, at its head. */
extern struct recorder_thread *recorder_threads;

struct recorder_thread *recorder_attach_thread(void);

/* This thread's state, set up on first use. NULL if nothing is recorded. */
static inline struct recorder_thread *recorder_thread(void)
{
    struct recorder_thread *self = recorder_self;
    return LIKELY(self) ? self : recorder_attach_thread();
}

/* A recorder is a folder of lib/runtime that registers one of these, and needs no other wiring:
 *
 *     RECORDER_PART(heap) = {.name = "heap", .start = start, .forked = stop};
 *
 * Every field may be left out. share/doc/internals/recorders.md has the rules and an example. */
struct recorder_part {
    const char *name;  /* RANKWISE_OFF=NAME keeps all the hooks below from being called */
    size_t state_size; /* of its state for each thread; see recorder_state */

    void (*start)(void);                                /* recorder_segment has just been set */
    void (*begin_thread)(struct recorder_thread *self); /* on that thread, after every start */
    void (*end_thread)(struct recorder_thread *self);   /* on that thread */
    void (*forked)(void); /* in the child, where recording has just ended for good */

    /* The rest have to be signal-safe. */
    void (*end)(enum rank_state state,
                int status);                 /* as the process ends, perhaps more than once */
    void (*tick)(const ucontext_t *context); /* on a thread that the sampler interrupted */
    void (*watch)(
        struct recorder_thread *thread); /* on the watcher thread, every second or sooner */
};

#define RECORDER_PART(name)                                                                        \
    static const struct recorder_part name##_part                                                  \
        __attribute__((used, section("recorder_parts"), aligned(sizeof(void *))))

/* libc's function NAME if a sanitizer is loaded, which would wrap it; otherwise NULL. */
void *recorder_past_sanitizer(const char *name);

/* Is there a part with that NAME, and is it on? */
bool recorder_is_on(const char *name);

/* The rest is signal-safe and keeps errno. */

/* False while nothing is recorded, and in a child of vfork or clone, which shares our memory. */
bool recorder_is_this_process(void);

/* PART's state for THREAD. It starts as zeros, and passes as it is to a later thread. NULL if
 * THREAD is, or if the part is off. */
void *recorder_state(const struct recorder_thread *thread, const struct recorder_part *part);

/* Call WORK with signals blocked, and with at least 48 KiB of stack. Code that the program calls
 * needs this to use more than about 1 KiB. WORK has to keep errno itself. */
void recorder_on_own_stack(void (*work)(void *), void *argument);

/* The sampler calls these, and they call every part's hook. */
void recorder_tick(const ucontext_t *context);
void recorder_watch(struct recorder_thread *thread);

static inline const char *recorder_text(uint32_t offset)
{
    return (const char *)SEGMENT_RECORDS(recorder_segment, text) + offset;
}

/* Zeroed memory that is never freed and costs nothing until touched, or NULL. */
void *recorder_allocate(size_t size);

/* Print "rankwise: rank N: TEXT" to stderr, with DETAIL after it unless that is NULL. */
void recorder_warn(const char *text, const char *detail);

void recorder_write_stderr(const void *bytes, size_t size);

/* Create the run's folder if need be, and call WORK, which returns 0 or an errno. Returns that, or
 * ETIMEDOUT if the file system does not answer. WORK runs as deadline.h describes. */
int recorder_in_folder(int (*work)(const char *folder));

/* Have the profile saved at the end, even if the program uses neither MPI nor zones. */
void recorder_keep(void);

/* The process is about to end in this way: note that, and save. A failure waits here until the
 * supervisor has saved the other ranks. */
void recorder_end(enum rank_state state, int status);

/* librankwise-mpi holds all of librankwise. When both are loaded it alone records, and librankwise
 * passes the calls of the public interface on. This gives the next library's NAME in that case,
 * and otherwise NULL. Not signal-safe. */
void *recorder_pass_on(const char *name);
#define PASS_ON(function) ((__typeof__(function) *)recorder_pass_on(#function))

#pragma GCC visibility pop

#endif
