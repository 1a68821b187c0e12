#include "runtime/sampler/history.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "runtime/core/in_call.h"

static struct {
    bool on, busy;
    int64_t unplaced_ns; /* charged, and in no moment yet */
    int64_t moment_ns;
    uint64_t after;
    uint64_t progress_due, progress_gap; /* ticks */
} history = {.moment_ns = 2 * MS};

static void start(void)
{
    history.on = true;
}

RECORDER_PART(history) = {.name = "history", .start = start};

static bool is_full(enum table table)
{
    return segment_count(recorder_segment, table) == segment_capacity(recorder_segment, table);
}

static uint32_t halve(enum table table)
{
    uint32_t half = segment_count(recorder_segment, table) / 2;
    __atomic_store_n(&recorder_segment->tables[table].count, half, __ATOMIC_RELEASE);
    return half;
}

/* Either of each pair is kept, so that the moments cannot keep step with the program. */
static void thin_moments(void)
{
    struct moment_record *moments = SEGMENT_RECORDS(recorder_segment, moment);
    uint64_t seed = clock_ticks();
    for (size_t i = 0, half = halve(TABLE_moment); i < half; i++)
        moments[i] = moments[2 * i + (hash_number(seed, i) >> 20 & 1)];
    history.moment_ns *= 2;
}

static void add_moments(struct moment_record moment)
{
    while (__atomic_load_n(&history.unplaced_ns, __ATOMIC_RELAXED) >= history.moment_ns) {
        struct moment_record *record = SEGMENT_ADD(recorder_segment, moment);
        if (!record)
            return;
        *record = moment;
        __atomic_fetch_sub(&history.unplaced_ns, history.moment_ns, __ATOMIC_RELAXED);
        if (is_full(TABLE_moment))
            thin_moments();
    }
}

static void add_progress(const struct activity_record *activity)
{
    uint64_t now = clock_ticks(), entered = activity->entered;
    struct progress_record *record =
        now >= history.progress_due ? SEGMENT_ADD(recorder_segment, progress) : NULL;
    if (!record)
        return;
    uint64_t in_call = activity->current.call && now > entered ? now - entered : 0;
    *record = (struct progress_record){now, activity->ticks + in_call, activity->progress};
    if (is_full(TABLE_progress)) {
        struct progress_record *all = SEGMENT_RECORDS(recorder_segment, progress);
        size_t half = halve(TABLE_progress);
        for (size_t i = 0; i < half; i++)
            all[i] = all[2 * i + 1];
        history.progress_gap = (now - recorder_segment->rank.start.ticks) / (half + 1);
    }
    history.progress_due = now + history.progress_gap;
}

void history_add(const struct sampler_thread *watched, const struct sample_record *node, int64_t ns,
                 bool blocked)
{
    const struct rank_record *rank = &recorder_segment->rank;
    if (!history.on || !(watched->flags & STACK_MAIN_THREAD) ||
        !rank_keeps_history(rank->rank, rank->ranks))
        return;
    __atomic_fetch_add(&history.unplaced_ns, ns, __ATOMIC_RELAXED);
    if (__atomic_exchange_n(&history.busy, true, __ATOMIC_ACQUIRE))
        return;
    const struct mpi_in_call *in =
        (const struct mpi_in_call *)__atomic_load_n(&watched->thread->mpi, __ATOMIC_ACQUIRE);
    if (in) {
        /* The end of a sleep can be charged when the next call has begun. */
        history.after = in->activity->current.call ? history.after : in->activity->current.site;
        add_progress(in->activity);
    }
    add_moments(
        (struct moment_record){history.after, SEGMENT_ID(recorder_segment, sample, node), blocked});
    __atomic_store_n(&history.busy, false, __ATOMIC_RELEASE);
}
