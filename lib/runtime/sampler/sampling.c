/* The kernel counts a thread's wall time exactly, in three parts: on a core, queued for one, and
 * blocked. Ticks and looks only choose the places that those totals go to. */
#include "runtime/sampler/sampling.h"

#include "common/sigsafe/clock.h"
#include "rundir/records/mpi_calls.h"
#include "runtime/core/in_call.h"
#include "runtime/sampler/history.h"
#include "runtime/sampler/sample_tree.h"

#include <errno.h>
#include <sys/param.h>

struct sampling_record *sampling;
struct sampling_pace sampling_pace;

#define ADD(counter, amount) __atomic_fetch_add(&(counter), amount, __ATOMIC_RELAXED)

static bool is_on(void)
{
    return sampling && recorder_segment->rank.state == RANK_RUNNING;
}

static struct sample_record *find_node(const struct sampler_thread *watched,
                                       const struct trail *trail, enum sample_fit *fit)
{
    struct sample_path path = {trail->codes, trail->count,  trail->function,
                               CALL_NONE,    trail->rooted, watched->flags & STACK_MAIN_THREAD};
    struct operation current = watched_mpi_call(watched);
    if (current.call && current.site) {
        path.call = current.call;
        for (; path.count && *path.codes != current.site; path.count--)
            path.codes++;
        if (!path.count)
            path = (struct sample_path){&current.site, 1,     current.site,
                                        current.call,  false, path.main_thread};
    }
    return sample_tree_find(&path, fit);
}

static void charge(struct sampler_thread *watched, struct sample_record *node, int64_t ns,
                   bool blocked)
{
    ADD(*(blocked ? &node->blocked_ns : &node->running_ns), ns);
    if (node->call)
        ADD(watched->time.in_mpi_ns, ns);
    history_add(watched, node, ns, blocked);
}

/* Brings READING up to now. Returns the time spent off a core meanwhile. */
static int64_t advance(struct reading *reading, int64_t cpu_ns)
{
    int64_t now = clock_ns(CLOCK_MONOTONIC);
    int64_t off_core_ns = now - reading->wall_ns - (cpu_ns - reading->cpu_ns);
    reading->wall_ns = now;
    reading->cpu_ns = cpu_ns;
    return off_core_ns;
}

/* A tick or a look has found that the thread was queued, not blocked, for at least NS since its
 * last READING. Both can find the same wait, so this returns only the part that is not yet charged.
 */
static int64_t explain(struct unsampled *time, struct reading *reading, int64_t ns)
{
    int64_t known_ns = __atomic_load_n(&time->explained_ns, __ATOMIC_RELAXED);
    int64_t least_ns = reading->explained_ns + ns;
    while (known_ns < least_ns &&
           !__atomic_compare_exchange_n(&time->explained_ns, &known_ns, least_ns, false,
                                        __ATOMIC_RELAXED, __ATOMIC_RELAXED))
        continue;
    reading->explained_ns = known_ns < least_ns ? least_ns : known_ns;
    return reading->explained_ns - known_ns;
}

/* Returns the CPU time since the last sample, and puts the rest of that time in *OFF_CORE_NS. */
static int64_t take_spent_ns(struct unsampled *time, int64_t *off_core_ns)
{
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID), spent_ns = cpu_ns - time->sampled.cpu_ns;
    *off_core_ns = advance(&time->sampled, cpu_ns);
    time->unpaid_ns += spent_ns;
    ADD(sampling->cpu_ns, spent_ns);
    return spent_ns;
}

/* A thread that only computed since its last sample was preempted about where this one is, so that
 * wait is charged here. If it has also slept, or entered or left MPI, where it may yield, the wait
 * cannot be measured here, and is left for the watcher to find. */
static int64_t take_preempted_ns(struct sampler_thread *watched, int64_t off_core_ns)
{
    enum { NEGLIGIBLE_NS = MS / 10 };
    struct unsampled *time = &watched->time;
    uint64_t mpi_mark = watched_mpi_mark(watched);
    bool crossed_mpi = mpi_mark != time->mpi_mark;
    time->mpi_mark = mpi_mark;
    if (off_core_ns <= NEGLIGIBLE_NS)
        return explain(time, &time->sampled, 0);

    struct switches now = proc_own_switches();
    unsigned causes = (now.sleeps != time->switches.sleeps ? WAIT_ON_WAKING : 0) |
                      (now.preemptions != time->switches.preemptions ? WAIT_PREEMPTED : 0);
    time->switches = now;
    if (!(causes & WAIT_ON_WAKING) && !crossed_mpi) {
        /* What the watcher has found meanwhile may be this same wait. */
        ADD(time->carried_ns, explain(time, &time->sampled, off_core_ns) - off_core_ns);
        return off_core_ns;
    }
    time->causes |= time->latest_causes = causes;
    if (causes & WAIT_PREEMPTED && !time->last_running->call)
        time->last_preempted = time->last_running;
    return explain(time, &time->sampled, 0);
}

/* MPI's wall time is measured, so what its calls have not been charged is known. */
static int64_t owed_to_mpi_ns(const struct sampler_thread *watched)
{
    return MAX(
        watched_mpi_ns(watched) - __atomic_load_n(&watched->time.in_mpi_ns, __ATOMIC_RELAXED), 0);
}

/* The watcher finds only the sum of all waits for a core. MPI has the first claim on them. */
static int64_t take_carried_ns(struct sampler_thread *watched, bool for_mpi)
{
    int64_t ns = __atomic_exchange_n(&watched->time.carried_ns, 0, __ATOMIC_RELAXED);
    int64_t mpi_ns = ns > 0 ? MIN(ns, owed_to_mpi_ns(watched)) : 0;
    int64_t taken_ns = for_mpi ? mpi_ns : MAX(ns - mpi_ns, 0);
    ADD(watched->time.carried_ns, ns - taken_ns);
    return taken_ns;
}

static struct sample_record *unplaced(const struct sampler_thread *watched)
{
    return sample_tree_queued(watched->flags & STACK_MAIN_THREAD);
}

/* The rest came on waking, in the call that slept, or where the thread was preempted.
 * If it could be either, it is charged to no function. */
static void pay_carried(struct sampler_thread *watched)
{
    struct unsampled *time = &watched->time;
    int64_t ns = take_carried_ns(watched, false);
    if (!ns)
        return;
    struct sample_record *node = time->last_preempted;
    if (time->causes & WAIT_ON_WAKING)
        node = time->causes & WAIT_PREEMPTED ? NULL : time->last_blocked;
    charge(watched, node ? node : unplaced(watched), ns, false);
    /* The watcher may yet find a wait of the latest gap. */
    time->causes = time->latest_causes;
}

/* Samples weigh about the same: weighing each by the time since the last would favour the code that
 * follows a sleep. A long gap, though, is a system call that held this sample's signal back. */
static int64_t weigh_sample(struct unsampled *time, int64_t spent_ns)
{
    enum { LONG_GAP = 4, SPREAD_OVER = 8 };
    int64_t weight_ns = spent_ns > LONG_GAP * time->period_ns ? spent_ns : time->period_ns;
    weight_ns += (time->unpaid_ns - weight_ns) / SPREAD_OVER;
    weight_ns = weight_ns > 0 ? weight_ns : 0;
    time->unpaid_ns -= weight_ns;
    return weight_ns;
}

/* Code that bypasses our sigaltstack can leave a handler on a stack too small to unwind on. */
static bool has_room(const ucontext_t *context)
{
    enum { NEEDED = 20 << 10 };
    return (uintptr_t)__builtin_frame_address(0) - (uintptr_t)context->uc_stack.ss_sp > NEEDED;
}

__attribute__((noinline)) static struct sample_record *
take_sample(struct sampler_thread *watched, const ucontext_t *context, enum sample_fit *fit)
{
    struct registers registers;
    struct trail trail;
    machine_registers(&registers, context);
    trail_take(&trail, &registers, watched->thread->stack, SEARCH_SPARINGLY);
    if (watched_claim(watched)) {
        stacks_store(watched, &trail, 0);
        watched_release(watched);
    } else {
        /* Whoever holds the claim may be waiting for this very tick, and has to ask again. */
        __atomic_store_n(&watched->asked_ns, 0, __ATOMIC_RELAXED);
    }
    if (!is_on())
        return NULL;
    ADD(sampling->rooted, trail.rooted);
    return find_node(watched, &trail, fit);
}

static struct sample_record *nowhere(const struct sampler_thread *watched)
{
    enum sample_fit fit;
    return sample_tree_find(
        &(struct sample_path){.main_thread = watched->flags & STACK_MAIN_THREAD}, &fit);
}

static void pay_running(struct sampler_thread *watched, int64_t cpu_ns, int64_t queued_ns)
{
    struct unsampled *time = &watched->time;
    struct sample_record *node = time->last_running ? time->last_running : nowhere(watched);
    pay_carried(watched);
    charge(watched, node, cpu_ns + queued_ns, false);
    if (!node->call && !(watched->flags & STACK_HELPER))
        ADD(sampling->work_cpu_ns, cpu_ns);
}

static void begin_pace(struct sampler_thread *watched)
{
    watched->time.period_ns = sampling_pace.period_ns;
    watched->timer_ns = sampling_pace.timer_ns;
}

/* A thousand samples put a share within 3 points, and each further one adds less for its cost. But
 * a thread that often sleeps needs every tick: a slower timer favours what lies around a sleep. */
static void review_pace(struct sampler_thread *watched)
{
    enum { SAMPLES_AT_A_RATE = 1000, TICKS_A_SLEEP = 16, LONGEST_PERIOD_NS = 40 * MS };
    struct unsampled *time = &watched->time;
    long enough = SAMPLES_AT_A_RATE / (recorder_segment->rank.ranks > 1 ? 2 : 1);
    if (!sampling_pace.eases || ++time->samples < enough)
        return;
    long sleeps = proc_own_switches().sleeps;
    if ((sleeps - time->sleeps_at_review) * TICKS_A_SLEEP >
        enough * (time->period_ns / sampling_pace.period_ns))
        begin_pace(watched);
    else if (2 * time->period_ns <= LONGEST_PERIOD_NS)
        watched->timer_ns = time->period_ns *= 2;
    time->sleeps_at_review = sleeps;
    time->samples = 0;
    watched_set_timer(watched);
}

void sampling_tick(const ucontext_t *context)
{
    struct sampler_thread *watched = watched_self();
    if (!watched || !watched->tid)
        return;
    enum sample_fit fit = FIT_NOWHERE;
    struct sample_record *node = has_room(context) ? take_sample(watched, context, &fit) : NULL;
    if (!is_on())
        return;
    watched->time.last_running = node ? node : nowhere(watched);
    int64_t off_core_ns, spent_ns = take_spent_ns(&watched->time, &off_core_ns);
    pay_running(watched, weigh_sample(&watched->time, spent_ns),
                take_preempted_ns(watched, off_core_ns));
    ADD(sampling->samples, 1);
    review_pace(watched);
    if (fit != FIT_EXACTLY)
        ADD(*(fit == FIT_COARSELY ? &sampling->coarsened : &sampling->dropped), 1);
}

void sampling_begin(struct sampler_thread *watched, int32_t tid)
{
    struct unsampled *time = &watched->time;
    if (!sampling)
        return;
    time->sampled = time->looked = (struct reading){
        clock_ns(CLOCK_MONOTONIC), clock_ns(CLOCK_THREAD_CPUTIME_ID), time->explained_ns};
    /* A thread's first look at /proc costs more than starting it, and a new one has not queued. */
    time->queued_ns = time->sampled.cpu_ns > MS ? proc_thread_queued_ns(tid) : 0;
    time->switches = proc_own_switches();
    time->causes = time->latest_causes = 0;
    time->still_blocked = false;
    time->samples = 0;
    time->sleeps_at_review = time->switches.sleeps;
    begin_pace(watched);
}

/* QUEUED_NS is the kernel's total of the thread's waits for a core. New waits are taken out of its
 * blocked time. Returns the part of them that is not charged yet. */
static int64_t take_queued_ns(struct unsampled *time, int64_t queued_ns)
{
    int64_t before_ns = time->looked.explained_ns;
    int64_t new_ns = explain(time, &time->looked, queued_ns - time->queued_ns);
    time->queued_ns = queued_ns > time->queued_ns ? queued_ns : time->queued_ns;
    time->owed_ns -= time->looked.explained_ns - before_ns;

    /* A wait for a core on waking looks like more of the sleep, and was charged as that. */
    int64_t twice_ns = time->owed_ns > 0 ? 0 : -time->owed_ns < new_ns ? -time->owed_ns : new_ns;
    time->owed_ns += twice_ns;
    return new_ns - twice_ns;
}

static void pay_blocked(struct sampler_thread *watched, int64_t most_ns)
{
    struct unsampled *time = &watched->time;
    int64_t ns = time->owed_ns < most_ns ? time->owed_ns : most_ns;
    if (ns <= 0)
        return;
    charge(watched, time->last_blocked, ns, true);
    time->owed_ns -= ns;
}

/* It has woken since the last look. Time off a core after its latest sample is left out: that may
 * be a wait in the queue, which the kernel counts only once it is over. */
static void pay_end_of_sleep(struct sampler_thread *watched, int64_t last_look_ns,
                             int64_t off_core_ns)
{
    struct unsampled *time = &watched->time;
    struct reading sampled = time->sampled;
    int64_t doubtful_ns =
        sampled.wall_ns > last_look_ns ? advance(&sampled, time->looked.cpu_ns) : 0;
    pay_blocked(watched, (time->owed_ns < off_core_ns ? time->owed_ns : off_core_ns) - doubtful_ns);
}

static void pay_mpi(struct sampler_thread *watched, struct sample_record *node)
{
    if (node->call) /* it may have returned since its stack was read */
        charge(watched, node, take_carried_ns(watched, true), false);
}

bool sampling_look(struct sampler_thread *watched)
{
    struct unsampled *time = &watched->time;
    if (!is_on() || watched->flags & STACK_HELPER)
        return false;
    int64_t cpu_ns = watched_cpu_ns(watched), last_look_ns = time->looked.wall_ns;
    if (cpu_ns < 0)
        return false;
    bool has_run = cpu_ns != time->looked.cpu_ns, was_blocked = time->still_blocked;
    int64_t off_core_ns = advance(&time->looked, cpu_ns), owed_before_ns = time->owed_ns;
    time->owed_ns += off_core_ns;
    if (was_blocked && !has_run) {
        stacks_confirm(watched);
        pay_blocked(watched, INT64_MAX);
        return watched->flags & STACK_MAIN_THREAD; /* others may well idle for good */
    }
    time->still_blocked = false;
    int64_t span_ns = time->looked.wall_ns - last_look_ns;
    if (off_core_ns < span_ns / 32)
        return false;

    struct trail trail;
    enum sample_fit fit;
    time->still_blocked = stacks_read_blocked(watched, cpu_ns, &trail);
    int64_t queued_ns = take_queued_ns(time, proc_thread_queued_ns(watched->tid));
    if (time->still_blocked) {
        stacks_store(watched, &trail, STACK_BLOCKED);
        time->last_blocked = find_node(watched, &trail, &fit);
    }
    if (time->still_blocked)
        pay_blocked(watched, INT64_MAX);
    else if (was_blocked)
        pay_end_of_sleep(watched, last_look_ns, off_core_ns);
    if (ADD(time->carried_ns, queued_ns) + queued_ns > 0 && stacks_read_above_mpi(watched, &trail))
        pay_mpi(watched, find_node(watched, &trail, &fit));
    /* Where every core has a rank, the launcher preempts each a little. That needs no closer look.
     */
    bool only_preempted = !was_blocked && !time->still_blocked &&
                          time->owed_ns - owed_before_ns < span_ns / 32 &&
                          off_core_ns < span_ns / 8;
    return !only_preempted;
}

/* The thread looks at itself, as the watcher would. */
static void look_at_self(struct sampler_thread *watched, int64_t cpu_ns)
{
    struct unsampled *time = &watched->time;
    time->owed_ns += advance(&time->looked, cpu_ns);
    bool worth_asking = time->owed_ns > MS;
    ADD(time->carried_ns, take_queued_ns(time, worth_asking ? proc_thread_queued_ns(watched->tid)
                                                            : time->queued_ns + time->owed_ns));
}

static void close_call(void *argument)
{
    struct sampler_thread *watched = argument;
    struct unsampled *time = &watched->time;
    struct trail trail;
    enum sample_fit fit;
    int saved = errno;
    recorder_inside++;
    stacks_read_above_mpi(watched, &trail);
    struct sample_record *node = find_node(watched, &trail, &fit), *before = time->last_blocked;
    look_at_self(watched, clock_ns(CLOCK_THREAD_CPUTIME_ID));
    time->last_blocked = node;
    pay_blocked(watched, owed_to_mpi_ns(watched));
    pay_mpi(watched, node);
    time->last_blocked = before && before->call != node->call ? before : NULL;
    time->still_blocked = false;
    recorder_inside--;
    errno = saved;
}

void sampling_close_call(void)
{
    struct sampler_thread *watched = watched_self();
    if (!is_on() || !watched || !mpi_in_call() || !watched_claim(watched))
        return;
    recorder_on_own_stack(close_call, watched);
    watched_release(watched);
}

/* A thread too brief for a tick is charged where the one before it last was. */
void sampling_settle(struct sampler_thread *watched)
{
    struct unsampled *time = &watched->time;
    if (!is_on())
        return;
    int64_t off_core_ns;
    take_spent_ns(time, &off_core_ns);
    int64_t cpu_ns = time->unpaid_ns > 0 ? time->unpaid_ns : 0;
    time->unpaid_ns -= cpu_ns;
    if (!(watched->flags & STACK_HELPER)) {
        look_at_self(watched, time->sampled.cpu_ns);
        time->last_blocked = time->last_blocked ? time->last_blocked : nowhere(watched);
        pay_blocked(watched, INT64_MAX);
    }
    pay_running(watched, cpu_ns, 0);
    int64_t left_ns = __atomic_exchange_n(&time->carried_ns, 0, __ATOMIC_RELAXED);
    charge(watched, unplaced(watched), MAX(left_ns, 0), false);
}
