/* Choosing whether to sample, and giving each thread its timer. */
#include "common/sigsafe/safe_text.h"
#include "runtime/core/valgrind.h"
#include "runtime/sampler/sample_tree.h"
#include "runtime/sampler/sampling.h"
#include "runtime/sampler/ticks.h"
#include "runtime/sampler/watcher.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { DEFAULT_HZ = 250, MOST_HZ = 100000 };

static const struct recorder_part sampler_part;
static bool timers_count_user_time, asked_by_name;

static bool is_debugged(void)
{
    char status[4096];
    safe_read_proc(getpid(), "status", status, sizeof status);
    const char *tracer = strstr(status, "TracerPid:");
    return (tracer && safe_number(tracer + strlen("TracerPid:")) > 0) || valgrind_is_running();
}

/* -1 if RANKWISE_SAMPLE_HZ does not say. */
static long asked_hz(void)
{
    const char *value = getenv("RANKWISE_SAMPLE_HZ");
    if (!value || !*value)
        return -1;
    char *end;
    long hz = strtol(value, &end, 10);
    if (end > value && !end[strspn(end, " \t\r\n")] && hz >= 0 && hz <= MOST_HZ)
        return hz;
    recorder_warn("RANKWISE_SAMPLE_HZ must be a whole number from 0 to 100000, but it is", value);
    return -1;
}

/* Newer kernels hold a CPU timer's signal until the system call returns. On older ones it could
 * break a sleep that is just beginning, or restart a slow fork for ever; a timer of user time
 * cannot, though time in the kernel then goes to the next sample. */
static bool kernel_defers_timers(void)
{
#if defined(__x86_64__)
    enum { SINCE = 5010 };
#else
    enum { SINCE = 5017 };
#endif
    struct utsname system;
    const char *dot = uname(&system) == 0 ? strchr(system.release, '.') : NULL;
    return dot && safe_number(system.release) * 1000 + safe_number(dot + 1) >= SINCE;
}

/* CPU timers are checked only at the kernel's tick. When every tick is wanted, the timer is kept
 * well ahead, or it would pass over those that come soon after a sleep. */
static void choose_period(long hz)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    int64_t asked_ns = 1000000000 / hz;
    sampling_pace =
        (struct sampling_pace){.period_ns = asked_ns > tick.tv_nsec ? asked_ns : tick.tv_nsec,
                               .timer_ns = asked_ns > tick.tv_nsec ? asked_ns : tick.tv_nsec / 16,
                               .eases = !asked_by_name};
}

static void start(void)
{
    struct segment *segment = recorder_segment;
    bool supervised = segment->rank.flags & RANK_SUPERVISED, debugged = is_debugged();
    long hz = asked_hz();
    asked_by_name = hz > 0;
    if (hz < 0)
        hz = (supervised || segment->rank.flags & RANK_WRAPS_MPI) && !debugged ? DEFAULT_HZ : 0;
    timers_count_user_time = !kernel_defers_timers();
    if (supervised)
        watcher_duty = debugged ? WATCH_REQUESTS : WATCH_PLACES;
    if (!hz || !sample_tree_begin(segment) || !(sampling = SEGMENT_ADD(segment, sampling)))
        return;
    sampling->asked_hz = hz;
    choose_period(hz);
    watcher_duty = WATCH_TIME;
}

static void create_timer(struct sampler_thread *watched, int32_t tid)
{
    enum { CLOCK_KIND_MASK = 3, USER_TIME = 1 }; /* the kernel's encoding of a CPU clock */
    static bool warned;
    clockid_t clock = timers_count_user_time ? (watched->cpu_clock & ~CLOCK_KIND_MASK) | USER_TIME
                                             : watched->cpu_clock;
    watched->has_timer = ticks_create_timer(clock, tid, &watched->timer);
    if (!watched->has_timer && sampling && !__atomic_exchange_n(&warned, true, __ATOMIC_RELAXED))
        recorder_warn("a thread is not sampled, because no timer could be created for it", NULL);
}

static struct sampler_thread *create_state(struct recorder_thread *self)
{
    struct sampler_thread *watched = recorder_state(self, &sampler_part);
    watched->thread = self;
    if ((watched->record = SEGMENT_ADD(recorder_segment, stack)))
        watched->record->thread = self->id;
    __atomic_store_n(&self->sampler, watched, __ATOMIC_RELEASE);
    return watched;
}

static void begin_thread(struct recorder_thread *self)
{
    struct sampler_thread *watched = self->sampler ? self->sampler : create_state(self);
    int32_t tid = self->record->tid;
    watched->flags = tid == getpid() ? STACK_MAIN_THREAD : recorder_in_helper ? STACK_HELPER : 0;
    watched->recorded_ns = 0;
    pthread_getcpuclockid(pthread_self(), &watched->cpu_clock);
    if (watched->record) {
        watched->record->tid = tid;
        watched->record->flags = watched->flags;
    }
    watcher_add_thread(); /* first, since starting it may replace the handler of ticks */
    create_timer(watched, tid);
    sampling_begin(watched, tid);
    __atomic_store_n(&watched->tid, tid, __ATOMIC_RELEASE);
    if (sampling)
        watched_set_timer(watched);
}

/* The claim keeps the stack from being freed under someone who is reading it. */
static void end_thread(struct recorder_thread *self)
{
    struct sampler_thread *watched = self->sampler;
    while (!watched_claim(watched))
        sched_yield();
    if (watched->has_timer)
        syscall(SYS_timer_delete, watched->timer);
    watched->has_timer = false;
    sampling_settle(watched);
    if (watched->record)
        watched->record->count = 0;
    watched->tid = 0;
    watched_release(watched);
    watcher_remove_thread();
}

static void end(enum rank_state state, int status)
{
    (void)state, (void)status;
    struct sampler_thread *watched = watched_self();
    if (watched && watched_claim(watched)) {
        sampling_settle(watched);
        watched_release(watched);
    }
    /* A program with neither zones nor MPI is saved only if sampling was asked for. */
    if (asked_by_name && !(recorder_segment->rank.flags & (RANK_SUPERVISED | RANK_WRAPS_MPI)))
        recorder_keep();
}

RECORDER_PART(sampler) = {.name = "sampler",
                          .state_size = sizeof(struct sampler_thread),
                          .start = start,
                          .begin_thread = begin_thread,
                          .end_thread = end_thread,
                          .end = end};
