#include "runtime/sampler/stacks.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/in_call.h"
#include "runtime/python/site.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

bool watched_claim(struct sampler_thread *watched)
{
    if (__atomic_exchange_n(&watched->claimed, true, __ATOMIC_ACQUIRE))
        return false;
    if (watched->tid)
        return true;
    watched_release(watched);
    return false;
}

void watched_release(struct sampler_thread *watched)
{
    __atomic_store_n(&watched->claimed, false, __ATOMIC_RELEASE);
}

void watched_set_timer(struct sampler_thread *watched)
{
    int64_t period_ns = watched->timer_ns;
    struct itimerspec setting = {.it_interval = {period_ns / 1000000000, period_ns % 1000000000},
                                 .it_value = {0, 1000}};
    if (watched->has_timer)
        syscall(SYS_timer_settime, watched->timer, 0, &setting, NULL);
}

int64_t watched_cpu_ns(const struct sampler_thread *watched)
{
    struct timespec now;
    return clock_gettime(watched->cpu_clock, &now) < 0 ? -1 : now.tv_sec * 1000 * MS + now.tv_nsec;
}

bool stacks_read_blocked(const struct sampler_thread *watched, int64_t cpu_ns, struct trail *trail)
{
    struct kernel_entry entry;
    struct trail above;
    if (!proc_thread_is_blocked(watched->tid, &entry))
        return false;
    /* After a page fault, the address is that of the instruction itself. */
    trail_take_above(trail, entry.pc + (entry.call < 0), entry.sp, watched->thread->stack);
    if (!trail->rooted && stacks_read_above_mpi(watched, &above))
        *trail = above;
    return watched_cpu_ns(watched) == cpu_ns;
}

static const struct mpi_in_call *mpi_state_of(const struct sampler_thread *watched)
{
    const struct mpi_in_call *in = (void *)__atomic_load_n(&watched->thread->mpi, __ATOMIC_ACQUIRE);
    return in && in->activity && __atomic_load_n(&in->activity->current.call, __ATOMIC_ACQUIRE)
               ? in
               : NULL;
}

uint64_t watched_mpi_mark(const struct sampler_thread *watched)
{
    const struct mpi_in_call *in = (void *)watched->thread->mpi;
    return in && in->activity ? in->activity->entered + !in->activity->current.call : 0;
}

int64_t watched_mpi_ns(const struct sampler_thread *watched)
{
    const struct mpi_in_call *in = (void *)__atomic_load_n(&watched->thread->mpi, __ATOMIC_ACQUIRE);
    if (!in || !in->activity)
        return 0;
    struct instant start = recorder_segment->rank.start;
    uint64_t ticks = in->activity->ticks, entered = in->activity->entered, now = clock_ticks();
    ticks += in->activity->current.call && now > entered ? now - entered : 0;
    double share = now > start.ticks ? (double)ticks / (double)(now - start.ticks) : 0;
    return (int64_t)(share * (double)(clock_ns(CLOCK_MONOTONIC) - start.monotonic_ns));
}

struct operation watched_mpi_call(const struct sampler_thread *watched)
{
    const struct mpi_in_call *in = mpi_state_of(watched);
    struct operation call = in ? in->activity->current : (struct operation){0};
    call.site = python_native_site(call.site);
    return call;
}

bool stacks_read_above_mpi(const struct sampler_thread *watched, struct trail *trail)
{
    const struct mpi_in_call *in = mpi_state_of(watched);
    if (!in)
        return false;
    const void *caller = in->caller, *frame = in->frame;
    trail_take_above(trail, (uintptr_t)caller, (uintptr_t)frame, watched->thread->stack);
    return trail->rooted && mpi_state_of(watched) && in->caller == caller && in->frame == frame;
}

/* Where a thread was when the rank was told to stop matters more than where its handler went. */
static bool is_held(const struct sampler_thread *watched, uint32_t new_flags, int64_t now)
{
    enum { HELD_S = 30 };
    uint32_t flags = watched->record->flags;
    return flags & STACK_EXITED || (flags & STACK_STOPPED && !(new_flags & STACK_STOPPED) &&
                                    now - watched->recorded_ns < HELD_S * 1000LL * MS);
}

void stacks_store(struct sampler_thread *watched, const struct trail *trail, uint32_t flags)
{
    struct stack_record *record = watched->record;
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (!record)
        return;
    if (is_held(watched, flags, now)) {
        record->flags |= flags & STACK_EXITED;
        return;
    }
    uint32_t count = trail->count < STACK_FRAMES ? trail->count : STACK_FRAMES;
    __atomic_store_n(&record->count, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    memcpy(record->frames, trail->codes, count * sizeof *record->frames);
    record->flags =
        watched->flags | flags | (trail->rooted && count == trail->count ? 0 : STACK_CUT);
    record->taken = clock_ticks();
    __atomic_store_n(&record->count, count, __ATOMIC_RELEASE);
    __atomic_store_n(&watched->recorded_ns, now, __ATOMIC_RELAXED);
}

void stacks_confirm(struct sampler_thread *watched)
{
    struct stack_record *record = watched->record;
    if (record && (record->flags & (STACK_BLOCKED | STACK_STOPPED)) == STACK_BLOCKED)
        record->taken = clock_ticks();
}

static void pause_briefly(void)
{
    syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = MS / 10}, NULL);
}

enum { TIMEOUT_NS = 200 * MS };

struct own_request {
    const ucontext_t *context;
    uint32_t flags;
};

static void take_own(void *argument)
{
    const struct own_request *request = argument;
    const ucontext_t *context = request->context;
    struct sampler_thread *watched = watched_self();
    struct registers registers;
    struct trail trail;
    if (context)
        machine_registers(&registers, context);
    trail_take(&trail, context ? &registers : NULL, watched->thread->stack, SEARCH_FULLY);
    for (int64_t began = clock_ns(CLOCK_MONOTONIC); !watched_claim(watched); pause_briefly())
        if (clock_ns(CLOCK_MONOTONIC) - began > TIMEOUT_NS)
            return;
    stacks_store(watched, &trail, request->flags);
    watched_release(watched);
}

void stacks_take_own(const ucontext_t *context, uint32_t flags)
{
    if (watched_self())
        recorder_on_own_stack(take_own, &(struct own_request){context, flags});
}

/* Returns whether the record is now no older than SINCE_NS, or will get no newer. */
static bool refresh(struct sampler_thread *watched, int64_t since_ns, uint32_t flags,
                    bool first_try)
{
    struct trail trail;
    if (!watched_claim(watched))
        return !watched->tid;
    struct stack_record *record = watched->record;
    bool fresh = !record || (watched->recorded_ns >= since_ns && !first_try) ||
                 is_held(watched, flags, since_ns);
    if (!fresh && (fresh = stacks_read_blocked(watched, watched_cpu_ns(watched), &trail)))
        stacks_store(watched, &trail, flags | STACK_BLOCKED);
    fresh = fresh || watched->recorded_ns >= since_ns;
    if (!fresh && (fresh = stacks_read_above_mpi(watched, &trail)))
        stacks_store(watched, &trail, flags);
    if (fresh && record)
        record->flags |= flags;
    if (!fresh && __atomic_load_n(&watched->asked_ns, __ATOMIC_RELAXED) < since_ns) {
        __atomic_store_n(&watched->asked_ns, clock_ns(CLOCK_MONOTONIC), __ATOMIC_RELAXED);
        watched_set_timer(watched);
    }
    watched_release(watched);
    return fresh || !watched->has_timer;
}

/* On a busy node a thread may wait long for a core. But if /proc does not show blocked threads,
 * the missing ones may be asleep, and will never answer. */
static bool is_worth_waiting(int64_t waited_ns)
{
    enum { ON_A_BUSY_NODE_NS = 2000 * MS };
    struct kernel_entry own;
    return waited_ns < TIMEOUT_NS || (waited_ns < ON_A_BUSY_NODE_NS &&
                                      proc_thread_is_blocked((int32_t)syscall(SYS_gettid), &own));
}

void stacks_take_others(uint32_t flags)
{
    /* Timers fire only at the kernel's tick, so a sample from the last one is as good as the next.
     */
    enum { RECENT_NS = 5 * MS };
    int64_t began = clock_ns(CLOCK_MONOTONIC);
    for (bool first_try = true;; first_try = false) {
        bool all_fresh = true;
        EACH_WATCHED (watched) {
            if (watched != watched_self())
                all_fresh &= refresh(watched, began - RECENT_NS, flags, first_try);
        }
        if (all_fresh || !is_worth_waiting(clock_ns(CLOCK_MONOTONIC) - began))
            return;
        pause_briefly();
    }
}
