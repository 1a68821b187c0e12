#include "launch/agent/progress.h"

#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/records/segment.h"
#include "rundir/records/view.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static void note_memory(struct progress *progress, struct segment *segment)
{
    struct memory_record *history = SEGMENT_RECORDS(segment, memory);
    uint32_t capacity = segment_capacity(segment, TABLE_memory);
    progress->stride = MAX(progress->stride, 1);
    if (progress->taken++ % progress->stride)
        return;
    if (history && segment_count(segment, TABLE_memory) >= capacity) {
        for (uint32_t i = 0; i < capacity / 2; i++)
            history[i] = history[2 * i];
        segment->tables[TABLE_memory].count = capacity / 2;
        progress->stride *= 2;
    }
    struct memory_record *record = SEGMENT_ADD(segment, memory);
    if (record)
        *record = (struct memory_record){clock_ticks(), segment->rank.memory_bytes};
}

static struct beat_zone name_zone(const struct view *view, const struct zone_record *zone,
                                  double seconds)
{
    struct beat_zone named = {.seconds = (float)seconds};
    snprintf(named.name, sizeof named.name, "%.*s", BEAT_NAME_SIZE - 1,
             view_text(view, zone->name));
    return named;
}

/* A zone that several threads run stands once, with its busiest thread's time. */
static void rank_zone(struct beat_zone hottest[BEAT_HOTTEST], struct beat_zone zone)
{
    int at = 0;
    while (at < BEAT_HOTTEST - 1 && strcmp(hottest[at].name, zone.name) != 0)
        at++;
    if (zone.seconds <= hottest[at].seconds)
        return;
    for (; at > 0 && zone.seconds > hottest[at - 1].seconds; at--)
        hottest[at] = hottest[at - 1];
    hottest[at] = zone;
}

static void read_zones(struct beat_rank *beat, const struct view *view)
{
    memset(beat->hottest, 0, sizeof beat->hottest);
    VIEW_EACH (view, zone, zone) {
        double seconds = view_zone_time(view, zone).exclusive_s;
        if (seconds > beat->hottest[BEAT_HOTTEST - 1].seconds)
            rank_zone(beat->hottest, name_zone(view, zone, seconds));
    }
    const struct zone_record *open = NULL;
    VIEW_EACH (view, thread, thread)
        if (!open)
            open = VIEW_GET(view, zone, thread->zone);
    beat->zone = open ? name_zone(view, open, view_seconds_since(view, open->opened))
                      : (struct beat_zone){0};
}

static uint64_t count_mpi_calls(const struct view *view)
{
    uint64_t calls = 0;
    VIEW_EACH (view, mpi, record)
        calls += record->calls;
    return calls;
}

static int64_t cpu_ns(const struct view *view)
{
    return view->rank.user_ns + view->rank.system_ns;
}

static bool has_just_polled(const struct view *view, const struct activity_record *activity)
{
    const double LAPSE_S = 2.5;
    return activity->polled.call && view_seconds_since(view, activity->polled_at) < LAPSE_S;
}

/* A rank that computes, and tests now and then to keep messages moving, is not waiting. It is told
 * from one that is by the CPU time between its polls, which does not depend on the node's load. */
static bool only_polls(const struct progress *progress, const struct view *view,
                       const struct activity_record *activity)
{
    const double BUSY_NS_A_POLL = 100e3, CPU_TIME_GRAIN_NS = 20e6;
    if (!progress->polls_counted || !has_just_polled(view, activity))
        return false;
    double polls = (double)(count_mpi_calls(view) - progress->mpi_calls);
    return polls > 1 &&
           (double)(cpu_ns(view) - progress->cpu_ns) < CPU_TIME_GRAIN_NS + polls * BUSY_NS_A_POLL;
}

static void set_call(struct beat_rank *beat, enum beat_state state, const struct operation *call,
                     double seconds)
{
    if (beat->state != BEAT_COMPUTING && seconds <= beat->call_s)
        return;
    beat->state = state;
    beat->call = call->call;
    beat->peer = call->peer;
    beat->call_s = (float)seconds;
}

static bool is_in_mpi(const struct view *view, uint32_t thread)
{
    VIEW_EACH (view, activity, activity)
        if (activity->thread == thread)
            return activity->current.call || has_just_polled(view, activity);
    return false;
}

static bool has_computing_thread(const struct view *view)
{
    VIEW_EACH (view, stack, stack)
        if (stack->count && !(stack->flags & (STACK_BLOCKED | STACK_HELPER)) &&
            !is_in_mpi(view, stack->thread))
            return true;
    return false;
}

/* Some programs keep a thread listening for messages while the others compute. OpenMP's idle
 * threads can spin too, so the main thread is taken for one only if it listens to everybody. */
static bool may_be_listening(const struct view *view, const struct activity_record *activity)
{
    const struct thread_record *thread = VIEW_GET(view, thread, activity->thread);
    const struct operation *call = activity->polled.call ? &activity->polled : &activity->current;
    return (thread && thread->tid != view->rank.pid) || call->peer == PEER_ANY;
}

/* The thread that has waited longest speaks for the rank, and the busiest gives its time in MPI. */
static void read_mpi(struct progress *progress, const struct view *view)
{
    const double SHARE_WINDOW_S = 2;
    struct beat_rank *beat = &progress->beat;
    double mpi_s = 0;
    beat->state = BEAT_COMPUTING;
    beat->call = beat->progress = 0;
    beat->call_s = 0;
    beat->peer = PEER_NONE;
    bool computes = has_computing_thread(view);
    VIEW_EACH (view, activity, live) {
        const struct activity_record activity = *live;
        double inside_s = activity.current.call ? view_seconds_since(view, activity.entered) : 0;
        bool listens = computes && may_be_listening(view, &activity);
        if (activity.current.call && !listens)
            set_call(beat, BEAT_IN_MPI, &activity.current, inside_s);
        if (!listens && only_polls(progress, view, &activity) &&
            activity.polled_at > activity.polling_since)
            set_call(beat, BEAT_POLLING, &activity.polled,
                     view_seconds(view, activity.polled_at - activity.polling_since));
        mpi_s = MAX(mpi_s, view_seconds(view, activity.ticks) + inside_s);
        beat->progress += activity.progress;
    }
    double wall_s = view_wall_seconds(view), span_s = wall_s - beat->wall_s;
    if (span_s > 0) {
        double share = MIN(MAX((mpi_s - beat->mpi_s) / span_s, 0), 1);
        beat->mpi_share +=
            (float)((share - beat->mpi_share) * span_s / MIN(wall_s, span_s + SHARE_WINDOW_S));
    }
    beat->wall_s = (float)wall_s;
    beat->mpi_s = (float)mpi_s;
}

/* This sees what the wrappers cannot, such as a mapped file. */
static uint64_t disk_traffic(pid_t pid)
{
    char io[512];
    safe_read_proc(pid, "io", io, sizeof io);
    const char *written = strstr(io, "\nwrite_bytes:");
    return written ? safe_number(strchr(written, ':') + 1) : 0;
}

static bool has_advanced(struct progress *progress, const struct view *view)
{
    uint64_t events = 0, before = progress->events;
    bool in_file_call = false;
    VIEW_EACH (view, activity, activity)
        events += activity->progress;
    VIEW_EACH (view, zone, zone)
        events += zone->calls;
    VIEW_EACH (view, gpu_state, gpu)
        events += gpu->launches;
    VIEW_EACH (view, file, file) {
        events += file->read.bytes + file->written.bytes;
        in_file_call |= file->busy != 0;
    }
    progress->events = events;
    return events != before || in_file_call;
}

static bool may_be_polling(const struct view *view)
{
    VIEW_EACH (view, activity, activity)
        if (has_just_polled(view, activity))
            return true;
    return false;
}

/* Returns whether the kernel shows it to be at work on a file. */
static bool ask_kernel(struct progress *progress, struct segment *segment)
{
    segment_measure(segment);
    note_memory(progress, segment);
    char state = process_state(segment->rank.pid);
    uint64_t before = progress->traffic;
    progress->traffic = disk_traffic(segment->rank.pid);
    progress->paused = state == 'T' || state == 't';
    progress->unasked_s = 0;
    /* MPI's own shared memory can be a file on a disk, so traffic counts only outside it. */
    return state == 'D' || (progress->beat.state == BEAT_COMPUTING && progress->traffic != before);
}

static void judge_progress(struct progress *progress, struct segment *segment, struct view *view,
                           double elapsed_s, double ask_every_s)
{
    const double YOUNG_S = 5;
    bool advanced = has_advanced(progress, view), polling = !advanced && may_be_polling(view);
    progress->unasked_s += view_wall_seconds(view) - progress->beat.wall_s;
    progress->paused &= !advanced;
    if (polling || progress->unasked_s >= ask_every_s || view_wall_seconds(view) < YOUNG_S) {
        advanced |= ask_kernel(progress, segment);
        view_segment(view, segment);
    }
    advanced |= progress->paused;
    progress->beat.quiet_s = advanced ? 0 : progress->beat.quiet_s + (float)elapsed_s;
    if (polling && !progress->polls_counted) {
        progress->cpu_ns = cpu_ns(view);
        progress->mpi_calls = count_mpi_calls(view);
    }
    progress->polls_counted = polling;
}

void progress_measure(struct progress *progress, struct segment *segment, double elapsed_s,
                      double ask_every_s)
{
    struct view view;
    view_segment(&view, segment);
    if (view.rank.state == RANK_RUNNING)
        judge_progress(progress, segment, &view, elapsed_s, ask_every_s);
    struct beat_rank *beat = &progress->beat;
    beat->pid = view.rank.pid;
    beat->memory_bytes = view.rank.memory_bytes;
    beat->status = view.rank.status;
    read_zones(beat, &view);
    read_mpi(progress, &view);
    if (view.rank.state != RANK_RUNNING)
        beat->state = view.rank.state == RANK_EXITED ? BEAT_EXITED : BEAT_SIGNALLED;
    else if (progress->paused)
        beat->state = BEAT_PAUSED;
    bool waits = beat->state == BEAT_IN_MPI || beat->state == BEAT_POLLING;
    beat->waiting_s = waits ? MIN(beat->call_s, beat->quiet_s) : 0;
}
