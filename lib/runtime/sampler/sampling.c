/* The kernel counts a thread's wall time exactly, in three parts: on a core, queued for one, and
 * blocked. Ticks and looks only choose the places that those totals go to. */
#include "runtime/sampler/sampling.h"

#include "common/sigsafe/clock.h"
#include "rundir/records/mpi_calls.h"
#include "runtime/sampler/history.h"
#include "runtime/sampler/sample_tree.h"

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

static void charge(const struct sampler_thread *watched, struct sample_record *node, int64_t ns,
                   bool blocked)
{
    ADD(*(blocked ? &node->blocked_ns : &node->running_ns), ns);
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

/* How much of OFF_CORE_NS, which held these switches, went to preemption. Each sleep, with the wait
 * for a core at its end, is taken to last as long as those that could be timed alone. */
static int64_t estimate_preempted_ns(struct unsampled *time, struct switches switches,
                                     int64_t off_core_ns)
{
    enum { RECENT_SLEEPS = 256 };
    if (switches.preemptions)
        return off_core_ns - (time->sleeps ? time->sleep_ns / time->sleeps * switches.sleeps : 0);
    time->sleep_ns += off_core_ns;
    if ((time->sleeps += switches.sleeps) > RECENT_SLEEPS) {
        time->sleep_ns /= 2;
        time->sleeps /= 2;
    }
    return 0;
}

/* Threads are preempted at a kernel tick, which is where this sample is, so that wait is charged
 * here. If the thread has also slept, or may have yielded in MPI, the wait cannot be measured here,
 * and is left for the watcher to find. */
static int64_t take_preempted_ns(struct sampler_thread *watched, int64_t off_core_ns)
{
    enum { NEGLIGIBLE_NS = MS / 10, MOST_ERROR_NS = 100 * MS };
    struct unsampled *time = &watched->time;
    uint64_t mpi_entered = watched_mpi_entered(watched);
    bool entered_mpi = mpi_entered != time->mpi_entered;
    time->mpi_entered = mpi_entered;
    if (off_core_ns <= NEGLIGIBLE_NS)
        return explain(time, &time->sampled, 0);

    struct switches now = proc_own_switches();
    struct switches since = {now.sleeps - time->switches.sleeps,
                             now.preemptions - time->switches.preemptions};
    time->switches = now;
    int64_t charged_ns =
        explain(time, &time->sampled, since.sleeps || entered_mpi ? 0 : off_core_ns);
    int64_t preempted_ns = since.sleeps && !entered_mpi
                               ? estimate_preempted_ns(time, since, off_core_ns)
                               : off_core_ns;
    time->preempted_ns =
        MAX(-MOST_ERROR_NS, MIN(time->preempted_ns + preempted_ns - charged_ns, MOST_ERROR_NS));
    if (preempted_ns - charged_ns > NEGLIGIBLE_NS && since.preemptions && !entered_mpi)
        time->last_preempted = time->last_running;
    return charged_ns;
}

/* The watcher finds only the sum of all waits for a core. The part that came on waking is charged
 * to the call that slept, and the rest to where the thread was preempted, or else to NODE. */
static void pay_carried(struct sampler_thread *watched, struct sample_record *node)
{
    struct unsampled *time = &watched->time;
    int64_t ns = __atomic_exchange_n(&time->carried_ns, 0, __ATOMIC_RELAXED);
    if (!ns)
        return;
    int64_t preempted_ns = ns;
    if (time->sleeps && time->last_blocked) {
        preempted_ns = MAX(0, MIN(time->preempted_ns, ns));
        time->preempted_ns -= preempted_ns;
        charge(watched, time->last_blocked, ns - preempted_ns, false);
    }
    charge(watched, time->last_preempted ? time->last_preempted : node, preempted_ns, false);
    time->last_preempted = NULL;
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
    pay_carried(watched, node);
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
    time->sleep_ns = time->sleeps = time->preempted_ns = 0;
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
    if (queued_ns && stacks_read_above_mpi(watched, &trail))
        charge(watched, find_node(watched, &trail, &fit), queued_ns, false);
    else
        ADD(time->carried_ns, queued_ns);
    /* Where every core has a rank, the launcher preempts each a little. That needs no closer look.
     */
    bool only_preempted = !was_blocked && !time->still_blocked &&
                          time->owed_ns - owed_before_ns < span_ns / 32 &&
                          off_core_ns < span_ns / 8;
    return !only_preempted;
}

/* A thread too brief for a tick is charged where the one before it last was. */
void sampling_settle(struct sampler_thread *watched)
{
    struct unsampled *time = &watched->time;
    if (!is_on())
        return;
    int64_t off_core_ns, queued_ns = 0;
    take_spent_ns(time, &off_core_ns);
    int64_t cpu_ns = time->unpaid_ns > 0 ? time->unpaid_ns : 0;
    time->unpaid_ns -= cpu_ns;
    if (!(watched->flags & STACK_HELPER)) {
        time->owed_ns += advance(&time->looked, time->sampled.cpu_ns);
        bool worth_asking = time->owed_ns > MS;
        queued_ns = take_queued_ns(time, worth_asking ? proc_thread_queued_ns(watched->tid)
                                                      : time->queued_ns + time->owed_ns);
        time->last_blocked = time->last_blocked ? time->last_blocked : nowhere(watched);
        pay_blocked(watched, INT64_MAX);
    }
    pay_running(watched, cpu_ns, queued_ns);
}
