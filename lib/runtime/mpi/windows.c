/* The calendar is cut into slots, so that all ranks open their windows together with no message. A
 * window holds the first calls of its slot. When the slots run out, they double in length. */
#include "runtime/mpi/windows.h"

#include "runtime/mpi/comm.h"
#include "runtime/mpi/totals.h"
#include "runtime/unwind/proc.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum { SLOTS = 16, FIRST_SLOT_BITS = 24 }; /* of nanoseconds: 17 ms */
enum { LEAST_QUOTA = 32 };

static struct {
    struct mpi_thread *owner;
    struct window_record *records;
    uint32_t count;      /* of whole calls; the table's own count follows it */
    uint32_t next;       /* beyond what the call in progress has added */
    uint32_t slot_first; /* the first record of this slot */
    uint32_t quota;      /* records for each slot, one of them kept for its gap */
    bool open;
    unsigned slot_bits;
    double ns_per_tick;
    uint64_t first_ticks, last_ended;
    uint64_t mpi_ticks; /* the activity's `ticks` after the last call that was noted */
} windows;

RECORDER_PART(windows) = {.name = "windows"};

static uint64_t slot_of(uint64_t ticks)
{
    const struct rank_record *rank = &recorder_segment->rank;
    double ns = (double)(ticks - rank->start.ticks) * windows.ns_per_tick;
    return ((uint64_t)rank->start_unix_ns + (uint64_t)ns) >> windows.slot_bits;
}

static uint64_t start_of(uint64_t slot)
{
    const struct rank_record *rank = &recorder_segment->rank;
    int64_t ns = (int64_t)(slot << windows.slot_bits) - rank->start_unix_ns;
    return rank->start.ticks + (uint64_t)((double)MAX(ns, 0) / windows.ns_per_tick) + 1;
}

static void publish(uint32_t count)
{
    windows.next = windows.count = count;
    __atomic_store_n(&recorder_segment->tables[TABLE_window].count, count, __ATOMIC_RELEASE);
}

static void set_open(bool open)
{
    windows.open = open;
    windows.owner->traced = open || windows.owner->thread->timeline;
}

static struct window_record gap_from(uint64_t ticks)
{
    return (struct window_record){WINDOW_GAP, .gap.from = ticks};
}

/* Keep what would have been recorded had the slots always been as long as they are now. */
static void thin_out(void)
{
    struct window_record *records = windows.records;
    uint64_t slot = 0, last_ended = windows.first_ticks;
    uint32_t kept = 0, count = windows.count;
    bool open = true;
    publish(0);
    for (uint32_t first = 0, end = 0; end < count;) {
        struct window_record last = records[end++];
        if (last.kind != WINDOW_CALL && last.kind != WINDOW_GAP)
            continue;
        if (last.kind == WINDOW_CALL && slot_of(last.ended) > slot) {
            if (!open)
                records[kept - 1].gap.until = start_of(slot + 1);
            slot = slot_of(last.ended);
            windows.slot_first = kept;
            open = true;
        }
        bool fits = kept - windows.slot_first + (end - first) < windows.quota;
        if (open && last.kind == WINDOW_CALL && fits) {
            while (first < end)
                records[kept++] = records[first++];
            last_ended = last.ended;
        } else if (open) {
            records[kept++] = gap_from(last_ended);
            slot = MAX(slot, slot_of(last.ended));
            open = false;
        }
        first = end;
    }
    publish(kept);
    set_open(open);
}

static bool begin(struct mpi_thread *c)
{
    struct segment *segment = recorder_segment;
    struct mpi_start_record *start = SEGMENT_ADD(segment, mpi_start);
    recorder_inside++;
    if (start)
        *start =
            (struct mpi_start_record){c->ended, proc_thread_queued_ns(getpid()), c->thread->id, 0};
    recorder_inside--;
    uint32_t room = MIN(segment_capacity(segment, TABLE_window), window_room(segment->rank.ranks));
    windows.owner = c;
    windows.quota = room / SLOTS;
    windows.slot_bits = FIRST_SLOT_BITS;
    windows.first_ticks = windows.last_ended = c->ended;
    if (windows.quota < LEAST_QUOTA || !recorder_is_on("windows") ||
        !(windows.records = segment_reach(segment, TABLE_window, room)))
        return false;
    set_open(true);
    return true;
}

static bool measure_clock(void)
{
    struct instant now = instant_now(), start = recorder_segment->rank.start;
    if (now.ticks > start.ticks && now.monotonic_ns > start.monotonic_ns)
        windows.ns_per_tick =
            (double)(now.monotonic_ns - start.monotonic_ns) / (double)(now.ticks - start.ticks);
    return windows.ns_per_tick > 0;
}

static void enter_slot(struct mpi_thread *c)
{
    unsigned bits = windows.slot_bits;
    while (slot_of(MAX(c->ended, windows.first_ticks)) - slot_of(windows.first_ticks) >= SLOTS)
        windows.slot_bits++;
    if (windows.slot_bits != bits)
        thin_out();
    uint64_t slot = slot_of(c->ended), last_slot = slot_of(windows.last_ended);
    c->window_due = start_of(slot + 1);
    if (slot <= last_slot)
        return;
    windows.slot_first = windows.count;
    if (windows.open)
        return;
    windows.records[windows.count - 1].gap.until = start_of(last_slot + 1);
    windows.mpi_ticks = c->in.activity->ticks;
    set_open(true);
}

void window_turn(struct mpi_thread *c)
{
    c->window_due = UINT64_MAX;
    int saved = errno;
    if ((windows.owner ? c == windows.owner : begin(c)) && measure_clock())
        enter_slot(c);
    errno = saved;
}

/* A window that has no room for it closes, and loses the call in progress. */
static void add(struct window_record record)
{
    uint32_t room = windows.quota * SLOTS;
    if (!windows.open)
        return;
    if (windows.next + 1 < MIN(windows.slot_first + windows.quota, room)) {
        windows.records[windows.next++] = record;
        return;
    }
    bool has_gap = windows.count && windows.records[windows.count - 1].kind == WINDOW_GAP;
    if (has_gap)
        windows.records[windows.count - 1].gap.until = 0;
    else
        windows.records[windows.count] = gap_from(windows.last_ended);
    publish(windows.count + !has_gap);
    windows.last_ended = windows.owner->ended;
    set_open(false);
}

void window_message(struct mpi_thread *c, enum window_kind kind, const struct operation *message,
                    uint64_t comm_identity, uint64_t bytes)
{
    const struct peer_record *peer =
        c == windows.owner && windows.open ? totals_peer(c, message->peer) : NULL;
    if (peer)
        add((struct window_record){
            kind, .message = {message->peer,
                              kind == WINDOW_SENT ? peer->sends_begun : peer->receives_finished,
                              message_channel(comm_identity, (uint32_t)message->tag),
                              size_class(bytes)}});
}

void window_call(struct mpi_thread *c)
{
    if (c != windows.owner || !windows.open || c->found_nothing)
        return;
    const struct activity_record *activity = c->in.activity;
    const struct operation *current = &activity->current;
    const struct mpi_call_info *info = mpi_call_info(current->call);
    if (info->traits & IS_UNCOUNTED)
        return;
    uint64_t ticks = c->ended > activity->entered ? c->ended - activity->entered : 0;
    uint64_t polled = activity->ticks - MIN(windows.mpi_ticks, activity->ticks);
    windows.mpi_ticks = activity->ticks + ticks;
    if (info->kind == KIND_FILE || current->call == CALL_Init || current->call == CALL_Init_thread)
        return;
    if (current->sequence && c->comm->id)
        add((struct window_record){WINDOW_COLLECTIVE,
                                   .collective = {current->sequence,
                                                  (uint32_t)c->comm->record->identity,
                                                  current->peer == recorder_segment->rank.rank}});
    /* Where the polls before it took longer than the call, the time is their line's. */
    bool is_polls = activity->polled.call && polled > ticks;
    add((struct window_record){WINDOW_CALL, is_polls ? activity->polled.call : current->call,
                               (float)(ticks + polled), .ended = c->ended,
                               .site = is_polls ? activity->polled.site : current->site});
    if (windows.open) {
        windows.last_ended = c->ended;
        publish(windows.next);
    }
}
