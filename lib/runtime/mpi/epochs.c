#include "runtime/mpi/epochs.h"

#include "rundir/records/mpi_types.h"
#include "runtime/mpi/events.h"
#include "runtime/mpi/loans.h"
#include "runtime/mpi/pending.h"

struct window {
    uint64_t identity;   /* 0 unless it was seen being made */
    struct range memory; /* this rank's part */
    bool is_fenced, is_started, is_all_locked, has_exclusive_lock;
    uint32_t locks;
    uint64_t locked;        /* their targets, as checks_bit has them */
    uint32_t fences, turns; /* `turns` counts whatever else may complete a call */
    struct operation
        first_open;          /* the first call since the last fence that only a fence completes */
    struct operation opened; /* the latest call that began another kind of epoch */
    struct operation posted; /* an MPI_Win_post that no wait has ended */
};

static struct window *windows;   /* by the id of their comm */
static uint32_t exclusive_count; /* of those with an exclusive lock */
static uint32_t highest_id;
static bool has_unknown_memory; /* a dynamic or shared window has been made */

static struct window *window_of(const struct comm *comm)
{
    struct window *window = windows && comm->id ? &windows[comm->id] : NULL;
    return window && window->identity == comm->record->identity ? window : NULL;
}

void epochs_window_made(struct mpi_thread *c, mpi_handle handle, const void *buffer, int64_t extent,
                        int64_t unit)
{
    const struct comm *comm = comm_search(handle);
    const struct operation *current = &c->in.activity->current;
    loans_lock();
    if (!windows)
        windows = recorder_allocate((table_shapes[TABLE_comm].capacity + 1UL) * sizeof *windows);
    struct range memory = {(uintptr_t)buffer, (uintptr_t)buffer + (extent > 0 ? extent : 0)};
    if (windows && comm->id)
        windows[comm->id] = (struct window){.identity = comm->record->identity, .memory = memory};
    if (current->call == CALL_Win_allocate_shared)
        misuse_flag(CHECKS_UNLOGGED_ORDER);
    if (extent < 0 || current->call == CALL_Win_allocate_shared)
        has_unknown_memory = true;
    highest_id = comm->id > highest_id ? comm->id : highest_id;
    if (comm->id && extent >= 0)
        events_add(c, &(struct logged_record){.kind = LOGGED_WINDOW,
                                              .site = current->site,
                                              .call = current->call,
                                              .comm = comm->record->identity,
                                              .bytes = extent,
                                              .detail = (uint32_t)unit});
    loans_unlock();
    if (current->call == CALL_Win_create && extent > 0) {
        buffers_use(c, buffer, (struct span){.length = extent, .bytes = extent}, false);
        pending_exposed(c, comm->id, (uintptr_t)buffer, extent);
    }
}

static void note_open(struct operation *open, const struct operation *current)
{
    if (open->call)
        misuse_note_pair(MISUSE_OPEN_EPOCH, open, current);
    open->call = CALL_NONE;
}

static bool is_in_other_epoch(const struct window *window)
{
    return window->locks || window->is_all_locked || window->is_started;
}

static void advance(struct window *window, const struct operation *current, int mode)
{
    enum mpi_call call = current->call;
    bool opens = call == CALL_Win_lock || call == CALL_Win_lock_all || call == CALL_Win_start;
    bool is_last = call == CALL_Win_free;
    if (opens || is_last || (call == CALL_Win_fence && mode & abi.mode_noprecede))
        note_open(&window->first_open, current);
    if ((is_last || call == CALL_Win_fence) && is_in_other_epoch(window))
        note_open(&window->opened, current);
    if (opens)
        window->opened = *current;
    if (is_last) {
        note_open(&window->posted, current);
        window->memory = (struct range){0};
    }
    window->turns++;
    if (call == CALL_Win_fence) {
        window->fences++;
        window->is_fenced = !(mode & abi.mode_nosucceed);
        window->first_open.call = CALL_NONE;
    } else if (call == CALL_Win_lock && current->peer != PEER_NONE) {
        window->locks++;
        exclusive_count += current->tag && !window->has_exclusive_lock;
        window->has_exclusive_lock |= current->tag;
        window->locked |= checks_bit(current->peer);
    } else if (call == CALL_Win_unlock && current->peer != PEER_NONE) {
        if (window->locks && !--window->locks) {
            exclusive_count -= window->has_exclusive_lock;
            window->has_exclusive_lock = false;
            window->locked = 0;
        }
    } else if (call == CALL_Win_lock_all || call == CALL_Win_unlock_all) {
        window->is_all_locked = call == CALL_Win_lock_all;
    } else if (call == CALL_Win_start || call == CALL_Win_complete) {
        window->is_started = call == CALL_Win_start;
    }
}

void epochs_synchronise(struct mpi_thread *c, int mode)
{
    const struct operation *current = &c->in.activity->current;
    enum mpi_call call = current->call;
    loans_lock();
    struct window *window = window_of(c->comm);
    if (window)
        advance(window, current, mode);
    loans_unlock();
    if (call == CALL_Win_unlock || call == CALL_Win_flush || call == CALL_Win_flush_local)
        pending_flushed(c, current->peer, false);
    else if (call != CALL_Win_lock && call != CALL_Win_lock_all && call != CALL_Win_start)
        pending_flushed(c, PEER_ANY, call == CALL_Win_free);
}

void epochs_expose(struct mpi_thread *c, bool is_exposed)
{
    misuse_flag(CHECKS_UNLOGGED_ORDER);
    loans_lock();
    struct window *window = window_of(c->comm);
    if (window)
        window->posted = is_exposed ? c->in.activity->current : (struct operation){0};
    loans_unlock();
}

static void compare_sides(const struct operation *current, bool writes, struct span own,
                          struct span target)
{
    struct type_difference difference;
    struct span from = writes ? own : target, to = writes ? target : own;
    if (from.bytes && to.bytes && from.bytes > to.bytes)
        misuse_note_sizes(MISUSE_OWN_SIZES, current, from.bytes, to.bytes);
    else if (datatypes_differ(types_record(from.datatype), types_record(to.datatype), from.bytes,
                              &difference))
        misuse_note_sizes(MISUSE_OWN_TYPES, current, difference.ours.basic,
                          difference.theirs.basic);
}

static bool may_be_exposed(uintptr_t low, uintptr_t high)
{
    for (uint32_t id = 1; windows && id <= highest_id; id++)
        if (low < windows[id].memory.high && windows[id].memory.low < high)
            return true;
    return has_unknown_memory;
}

/* A buffer in the rank's own part of the window can conflict with what others do to that. */
static void log_own_buffers(struct mpi_thread *c, const struct window *window,
                            struct logged_record event)
{
    enum logged_flag flags = event.flags | LOGGED_OWN_BUFFER;
    event.peer = recorder_segment->rank.rank;
    for (int i = 0; i < c->strict.use_count; i++) {
        const struct buffer_use *use = &c->strict.uses[i];
        if (use->has_gaps || use->low < window->memory.low || use->high > window->memory.high)
            continue;
        event.offset = (int64_t)(use->low - window->memory.low);
        event.bytes = use->high - use->low;
        event.flags = flags | (use->writes ? LOGGED_WRITES : 0);
        events_add(c, &event);
    }
}

void epochs_access(struct mpi_thread *c, enum access access, int64_t own_count, mpi_handle own_type,
                   int64_t place, int64_t count, mpi_handle type)
{
    const struct operation *current = &c->in.activity->current;
    bool writes = access == ACCESS_WRITE || access == ACCESS_ATOMIC;
    if (current->peer < 0)
        return;
    struct span own = types_span(own_count > 0 ? types_find(c, own_type) : NULL, own_count);
    struct span target = types_span(count > 0 ? types_find(c, type) : NULL, count);
    compare_sides(current, writes, own, target);
    loans_lock();
    struct window *window = window_of(c->comm);
    if (window && target.bytes) {
        bool is_own_epoch = window->is_all_locked || window->is_started ||
                            window->locked & checks_bit(current->peer);
        if (!is_own_epoch && !window->is_fenced)
            misuse_note_sizes(MISUSE_NO_EPOCH, current, 0, 0);
        else if (!is_own_epoch && !window->first_open.call)
            window->first_open = *current;
        bool is_shared = is_own_epoch && !window->is_started && !exclusive_count;
        struct logged_record event = {
            .kind = LOGGED_ACCESS,
            .site = current->site,
            .call = current->call,
            .comm = window->identity,
            .detail = is_own_epoch ? window->turns + c->strict_completions : window->fences,
            .flags = (is_own_epoch ? 0 : LOGGED_IN_FENCE) | (is_shared ? LOGGED_SHARED_LOCK : 0)};
        log_own_buffers(c, window, event);
        event.peer = current->peer;
        event.place = place;
        event.offset = target.offset;
        event.bytes = target.length;
        event.flags |=
            (writes ? LOGGED_WRITES : 0) | (access >= ACCESS_ATOMIC_READ ? LOGGED_ATOMIC : 0) |
            (target.has_gaps || (own.bytes && own.bytes != target.bytes) ? LOGGED_HAS_GAPS : 0);
        events_add(c, &event);
    }
    /* Another rank may rightly write there before the fence has returned on this one. */
    if (watch_is_on(&c->strict.watch) && may_be_exposed(c->strict.watch.low, c->strict.watch.high))
        watch_end(&c->strict.watch);
    loans_unlock();
}
