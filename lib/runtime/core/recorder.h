/* recorder.h: the runtime's core, which its parts (crashes, samples, MPI, I/O) record through. */
#ifndef RANKWISE_RUNTIME_RECORDER_H
#define RANKWISE_RUNTIME_RECORDER_H

#include "rundir/records/segment.h"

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
    /* Each part's own, NULL until it sets it. */
    struct mpi_thread *mpi;
    struct crash_thread *crash;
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

/* What a part does at each stage; any may be NULL.  RECORDER_PART(io) = {.start = start}; */
struct recorder_part {
    void (*start)(void);                                /* recorder_segment has just been set */
    void (*begin_thread)(struct recorder_thread *self); /* on that thread, after every start */
    void (*end_thread)(struct recorder_thread *self);   /* on that thread */
    /* On the thread that ends the process. Signal-safe, and may come more than once. */
    void (*end)(enum rank_state state, int status);
    void (*forked)(void); /* in the child, where recording has just ended for good */
};

#define RECORDER_PART(name)                                                                        \
    static const struct recorder_part name##_part                                                  \
        __attribute__((used, section("recorder_parts"), aligned(sizeof(void *))))

/* The rest is signal-safe and keeps errno. */

static inline const char *recorder_text(uint32_t offset)
{
    return (const char *)SEGMENT_RECORDS(recorder_segment, text) + offset;
}

/* Zeroed memory that is never freed and costs nothing until touched, or NULL. */
void *recorder_allocate(size_t size);

/* Print "rankwise: rank N: TEXT" to stderr, with DETAIL after it unless that is NULL. */
void recorder_warn(const char *text, const char *detail);

/* The run's folder, created on first use. NULL, after one warning, if that failed. */
const char *recorder_folder(void);

/* Save the profile as it stands, unless a supervisor does the saving. */
void recorder_save(void);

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
