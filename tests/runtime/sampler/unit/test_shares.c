/* The sampler's accounting, on a simulated thread and scheduler whose true shares are known. */
#include "../../../support/unit.h"

#include "runtime/core/in_call.h"
#include "runtime/sampler/sample_tree.h"
#include "runtime/sampler/sampling.h"

#include <math.h>

enum place { NOWHERE, HOT, ASLEEP, COOL, IN_MPI, PLACES };
enum { US = 1000, STEP_NS = 20 * US, TICK_NS = 4 * MS };

struct scenario {
    const char *name;
    int64_t work_ns, sleep_ns;
    int64_t waking_ns;    /* the wait for a core after each sleep */
    int64_t preempted_ns; /* at one tick in three */
    int64_t yielded_ns;   /* in an MPI call, in each round */
};

static struct simulation {
    int64_t wall_ns, cpu_ns, queued_ns, next_look_ns, true_ns[PLACES], true_queued_ns[PLACES];
    uint64_t seed, mpi_mark;
    enum place place;
    bool blocked;
    struct switches switches;
    struct recorder_thread thread;
    struct sampler_thread watched;
} now;

struct segment *recorder_segment;
RECORDER_TLS struct recorder_thread *recorder_self;
RECORDER_TLS int recorder_inside;

int clock_gettime(clockid_t clock_id, struct timespec *tp)
{
    int64_t ns = clock_id == CLOCK_THREAD_CPUTIME_ID ? now.cpu_ns : now.wall_ns;
    *tp = (struct timespec){ns / 1000000000, ns % 1000000000};
    return 0;
}

/* What the sampler asks about the thread. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters) */
struct switches proc_own_switches(void) { return now.switches; }
int64_t proc_thread_queued_ns(int32_t tid) { return now.queued_ns; }
int64_t watched_cpu_ns(const struct sampler_thread *watched) { return now.cpu_ns; }
uint64_t watched_mpi_mark(const struct sampler_thread *watched) { return now.mpi_mark; }
int64_t watched_mpi_ns(const struct sampler_thread *watched) { return now.true_ns[IN_MPI]; }
void recorder_on_own_stack(void (*work)(void *), void *argument) { work(argument); }
bool watched_claim(struct sampler_thread *watched) { return true; }
void watched_release(struct sampler_thread *watched) {}
void watched_set_timer(struct sampler_thread *watched) {}
void stacks_confirm(struct sampler_thread *watched) {}
void stacks_store(struct sampler_thread *watched, const struct trail *trail, uint32_t flags) {}
void machine_registers(struct registers *registers, const ucontext_t *context) {}
/* clang-format on */

void trail_take(struct trail *trail, const struct registers *start, struct range stack,
                enum module_search search)
{
    trail->count = 1;
    trail->rooted = true;
    trail->function = trail->codes[0] = now.place;
}

bool stacks_read_blocked(const struct sampler_thread *watched, int64_t cpu_ns, struct trail *trail)
{
    trail_take(trail, NULL, (struct range){0}, SEARCH_KNOWN);
    return now.blocked;
}

bool stacks_read_above_mpi(const struct sampler_thread *watched, struct trail *trail)
{
    trail_take(trail, NULL, (struct range){0}, SEARCH_KNOWN);
    return now.place == IN_MPI;
}

struct operation watched_mpi_call(const struct sampler_thread *watched)
{
    return (struct operation){.call = now.place == IN_MPI ? CALL_Barrier : CALL_NONE,
                              .site = IN_MPI};
}
/* NOLINTEND(misc-unused-parameters) */

static int64_t about(int64_t ns)
{
    return (ns / 2 + ns * random_below(&now.seed, 1000) / 1000) / STEP_NS * STEP_NS;
}

static void pass(int64_t ns)
{
    for (; ns > 0; ns -= STEP_NS) {
        now.wall_ns += STEP_NS;
        now.true_ns[now.place] += STEP_NS;
        if (now.wall_ns >= now.next_look_ns) {
            sampling_look(&now.watched);
            now.next_look_ns = now.wall_ns + about(10 * MS);
        }
    }
}

/* The kernel counts a wait once it is over. */
static void queue(int64_t ns)
{
    pass(ns);
    now.queued_ns += ns;
    now.true_queued_ns[now.place] += ns;
}

static void work(const struct scenario *scenario, enum place place, int64_t ns)
{
    now.place = place;
    for (; ns > 0; ns -= STEP_NS) {
        now.cpu_ns += STEP_NS;
        pass(STEP_NS);
        if (now.wall_ns % TICK_NS)
            continue;
        if (scenario->preempted_ns && random_below(&now.seed, 3) == 0) {
            now.switches.preemptions++;
            queue(about(scenario->preempted_ns));
        }
        sampling_tick(&(ucontext_t){0});
    }
}

static void nap(const struct scenario *scenario, enum place place)
{
    now.place = place;
    now.switches.sleeps++;
    now.blocked = true;
    pass(about(scenario->sleep_ns));
    now.blocked = false;
    queue(about(scenario->waking_ns));
}

static void yield_in_mpi(const struct scenario *scenario)
{
    now.mpi_mark++;
    work(scenario, IN_MPI, 2 * STEP_NS);
    now.switches.preemptions++;
    queue(about(scenario->yielded_ns));
    now.mpi_mark++;
}

static int begin(void **state)
{
    (void)state;
    now = (struct simulation){.thread.sampler = &now.watched,
                              .watched = {&now.thread, .tid = 1, .flags = STACK_MAIN_THREAD}};
    recorder_self = &now.thread;
    if (!recorder_segment) {
        sample_tree_begin(recorder_segment = segment_create(NULL));
        sampling = SEGMENT_ADD(recorder_segment, sampling);
    }
    sampling_pace = (struct sampling_pace){.period_ns = TICK_NS};
    sampling_begin(&now.watched, 1);
    return 0;
}

/* Each place's share of the wall time. The tree is left empty. */
static void take_shares(double shares[PLACES])
{
    sampling_settle(&now.watched);
    for (uint32_t n = 0; n < segment_count(recorder_segment, TABLE_sample); n++) {
        struct sample_record *node = SEGMENT_RECORDS(recorder_segment, sample) + n;
        shares[node->code] += (double)(node->running_ns + node->blocked_ns) / (double)now.wall_ns;
        node->running_ns = node->blocked_ns = 0;
    }
}

/* A thread that both sleeps and is preempted may be charged less than its waits for a core. */
static void check_shares(const struct scenario *scenario)
{
    double shares[PLACES] = {0}, sum = 0;
    take_shares(shares);
    for (int place = 0; place < PLACES; place++) {
        double most = (double)now.true_ns[place] / (double)now.wall_ns, least = most;
        if (scenario->sleep_ns && scenario->preempted_ns && place != IN_MPI)
            least -= (double)now.true_queued_ns[place] / (double)now.wall_ns;
        if (place != NOWHERE && (shares[place] > most + 0.02 || shares[place] < least - 0.02))
            fail_msg("%s: place %d has %.3f, not %.3f to %.3f", scenario->name, place,
                     shares[place], least, most);
        sum += shares[place];
    }
    assert_true(fabs(sum - 1) < 0.002);
}

static void no_place_is_charged_with_anothers_wait(void **state)
{
    static const struct scenario scenarios[] = {
        {"idle node, long sleeps", 100 * MS, 100 * MS, 0, 0, 0},
        {"idle node, short sleeps", 2 * MS, MS, 0, 0, 0},
        {"busy node, long sleeps", 100 * MS, 100 * MS, 4 * MS, 8 * MS, 0},
        {"waits only on waking", 2 * MS, MS / 2, 3 * MS, 0, 0},
        {"waits only when preempted", 5 * MS, MS, 0, 8 * MS, 0},
        {"both kinds of wait", 5 * MS, MS, 4 * MS, 8 * MS, 0},
        {"waits only in MPI", 2 * MS, 0, 0, 0, 6 * MS},
        {"waits in MPI, and when preempted", 2 * MS, 0, 0, 8 * MS, 6 * MS},
        {"all three kinds of wait", 5 * MS, MS, 4 * MS, 8 * MS, 6 * MS},
    };
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        const struct scenario *scenario = &scenarios[i];
        for (begin(state); now.wall_ns < 60000LL * MS;) {
            work(scenario, HOT, about(2 * scenario->work_ns));
            if (scenario->sleep_ns)
                nap(scenario, ASLEEP);
            work(scenario, COOL, about(scenario->work_ns));
            if (scenario->yielded_ns)
                yield_in_mpi(scenario);
        }
        check_shares(scenario);
    }
}

/* As MPI_Finalize is, in a short run. */
static void a_last_call_that_the_watcher_missed_has_its_own_time(void **state)
{
    static const struct scenario scenario = {"missed", .sleep_ns = 100 * MS};
    struct activity_record activity = {.current.call = CALL_Barrier};
    struct mpi_in_call in = {.activity = &activity};
    begin(state);
    nap(&scenario, ASLEEP);
    work(&scenario, HOT, 400 * MS);
    now.next_look_ns = INT64_MAX;
    nap(&scenario, IN_MPI);
    now.thread.mpi = (void *)&in;
    sampling_close_call();
    check_shares(&scenario);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_place_is_charged_with_anothers_wait),
        cmocka_unit_test(a_last_call_that_the_watcher_missed_has_its_own_time)};
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    segment_close(recorder_segment);
    return failed;
}
