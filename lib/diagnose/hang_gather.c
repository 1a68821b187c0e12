/* From a rank's records to its posture and what it waits for. */
#include "diagnose/hang_waits.h"

#include "base/memory.h"
#include "base/table.h"
#include "format/mpi_calls.h"
#include "format/view.h"
#include "stacks/stacks.h"

#include <math.h>
#include <stdlib.h>

struct waits *waits_create(struct symbols *symbols)
{
    struct waits *waits = xcalloc(1, sizeof *waits);
    waits->symbols = symbols;
    return waits;
}

static void free_communicator(struct communicator *comm)
{
    free(comm->members);
    free(comm);
}

void waits_destroy(struct waits *waits)
{
    if (!waits)
        return;
    TABLE_CLEAR(waits->comms, free_communicator);
    free(waits->ranks);
    free(waits->steps);
    free(waits->traffic);
    free(waits);
}

bool member_next(const struct waits *waits, struct member_cursor *cursor)
{
    for (; cursor->run < cursor->comm->member_count; cursor->run++, cursor->index = 0) {
        const struct members_record *run = &cursor->comm->members[cursor->run];
        int64_t rank = run->first + (int64_t)cursor->index * run->stride;
        if (cursor->index < run->count && cursor->index < waits->rank_count && rank >= 0 &&
            rank < waits->rank_count) {
            cursor->index++;
            cursor->rank = (int32_t)rank;
            return true;
        }
    }
    return false;
}

static void copy_members(struct communicator *comm, const struct view *view,
                         struct member_list list)
{
    const struct members_record *run;
    for (uint32_t i = 0; i < list.count && (run = VIEW_GET(view, members, list.first + i)); i++)
        *APPEND(comm->members, comm->member_count) = *run;
}

static struct communicator *find_comm(struct waits *waits, const struct view *view, uint32_t id)
{
    const struct comm_record *record = VIEW_GET(view, comm, id);
    if (!record || !record->identity)
        return NULL;
    struct communicator *comm;
    HASH_FIND(hh, waits->comms, &record->identity, sizeof record->identity, comm);
    if (!comm) {
        comm = xcalloc(1, sizeof *comm);
        comm->identity = record->identity;
        copy_members(comm, view, record->members);
        copy_members(comm, view, record->remote);
        HASH_ADD(hh, waits->comms, identity, sizeof comm->identity, comm);
    }
    return comm;
}

static const struct frame *line_of_call(struct waits *waits, const struct view *view,
                                        const struct operation *operation)
{
    const char *callee = mpi_call_info(operation->call)->name;
    return operation->site
               ? place_own_frame(symbols_call_site(waits->symbols, view, operation->site, callee))
               : NULL;
}

/* MPI_Finalize need not wait for the other ranks, so one that went there early may be gone. */
static const struct frame *line_of_finalize(struct waits *waits, const struct view *view)
{
    VIEW_EACH (view, mpi, calls) {
        if (calls->call == CALL_Finalize)
            return line_of_call(waits, view,
                                &(struct operation){.call = calls->call, .site = calls->site});
    }
    return NULL;
}

/* A stack holds copies of its frames, and the result has to outlast it. */
static const struct frame *where_on_stack(struct waits *waits, const struct view *view,
                                          const struct stack_record *record)
{
    struct stack stack = {0};
    const struct frame **originals = NULL;
    size_t count = 0;
    for (uint32_t i = 0; i < record->count && i < STACK_FRAMES; i++) {
        const struct place *place = symbols_in_view(waits->symbols, view, record->frames[i]);
        stack_add_place(&stack, place);
        for (size_t k = 0; k < place->count; k++)
            *APPEND(originals, count) = &place->frames[k];
    }
    const struct frame *copy = stack_where(&stack), *where = NULL;
    for (size_t i = 0; i < count; i++)
        if (copy == &stack.frames[i].frame)
            where = originals[i];
    free(originals);
    stack_clear(&stack);
    return where;
}

static const struct frame *where_is_thread(struct waits *waits, const struct view *view,
                                           uint32_t thread)
{
    VIEW_EACH (view, stack, record) {
        if (record->thread == thread)
            return where_on_stack(waits, view, record);
    }
    return NULL;
}

static struct step *add_step(struct waits *waits, const struct view *view, struct span *span,
                             const struct operation *operation)
{
    if (!span->count++)
        span->first = (uint32_t)waits->step_count;
    struct step *step = APPEND(waits->steps, waits->step_count);
    *step = (struct step){.comm = find_comm(waits, view, operation->comm),
                          .sequence = operation->sequence,
                          .peer = operation->peer,
                          .tag = operation->tag,
                          .call = operation->call};
    return step;
}

/* Any snapshot of a healthy job finds ranks waiting. A wait means something only if it is long
 * beside the run, and beside every earlier wait at SITE, or if the watchdog has found it so. */
static double patience_s(const struct view *view, uint64_t site)
{
    const double least_s = 0.2, most_s = 60, share_of_run = 0.02;
    const struct stop_record *stop = VIEW_GET(view, stop, 1);
    if (stop && stop->cause == STOP_WATCHDOG)
        return least_s / 4;
    double seconds = fmax(least_s, fmin(most_s, share_of_run * view_wall_seconds(view)));
    VIEW_EACH (view, mpi, earlier) {
        if (site && earlier->site == site)
            seconds = fmax(seconds, 2 * view_seconds(view, earlier->longest_ticks));
    }
    return seconds;
}

struct thread_state {
    enum posture posture;
    const struct operation *operation; /* that it is in, or polls with; or NULL */
    double seconds;
};

static struct thread_state judge_thread(const struct view *view,
                                        const struct activity_record *activity)
{
    struct thread_state state = {.seconds = view_seconds_since(view, activity->entered)};
    double polled_for_s = view_seconds_since(view, activity->polling_since);
    bool in_poll = mpi_call_info(activity->current.call)->traits & IS_POLL;
    /* A loop that sleeps between its polls is mostly outside MPI, but never for long. */
    bool between_polls =
        !activity->current.call && view_seconds_since(view, activity->polled_at) < polled_for_s / 2;
    if (activity->polled.call && (in_poll || between_polls)) {
        state.operation = &activity->polled;
        state.seconds = polled_for_s;
    } else if (activity->current.call) {
        state.operation = &activity->current;
    }
    if (state.operation && state.operation->call == CALL_Finalize)
        state.posture = POSTURE_FINALIZING;
    else if (state.seconds < patience_s(view, state.operation ? state.operation->site : 0))
        state.posture = POSTURE_AT_WORK;
    else
        state.posture = state.operation ? POSTURE_STUCK : POSTURE_OUTSIDE;
    return state;
}

/* One thread speaks for the rank: one at work, or else one that waits. */
static const struct activity_record *choose_thread(const struct view *view,
                                                   struct thread_state *chosen)
{
    static const int weights[] = {[POSTURE_OUTSIDE] = 1,
                                  [POSTURE_STUCK] = 2,
                                  [POSTURE_FINALIZING] = 3,
                                  [POSTURE_AT_WORK] = 4};
    const struct activity_record *speaker = NULL;
    *chosen = (struct thread_state){POSTURE_OUTSIDE, NULL, view_wall_seconds(view)};
    VIEW_EACH (view, activity, activity) {
        struct thread_state state = judge_thread(view, activity);
        if (activity->thread && (!speaker || weights[state.posture] > weights[chosen->posture])) {
            speaker = activity;
            *chosen = state;
        }
    }
    return speaker;
}

static void add_pending(struct waits *waits, const struct view *view, struct waiter *waiter,
                        const struct activity_record *speaker, const struct operation *operation)
{
    if (operation) {
        struct step *step = add_step(waits, view, &waiter->pending, operation);
        step->where = waiter->where;
        step->awaited = true;
    }
    if (mpi_call_info(waiter->call)->kind == KIND_SENDRECV) {
        struct step *half = add_step(waits, view, &waiter->pending,
                                     &speaker->recent_sends[(speaker->sends - 1) % RECENT_SENDS]);
        half->call = CALL_Send;
        half->where = waiter->where;
        half->awaited = true;
    }
    VIEW_EACH (view, request, request) {
        if (!request->started.call)
            continue;
        struct step *step = add_step(waits, view, &waiter->pending, &request->started);
        step->where = line_of_call(waits, view, &request->started);
        step->awaited = operation && request->awaited_by == speaker->thread &&
                        request->awaited_at == (uint32_t)speaker->progress;
    }
}

static void add_history(struct waits *waits, const struct view *view, struct waiter *waiter)
{
    VIEW_EACH (view, activity, activity) {
        for (int i = 0; i < RECENT_SENDS; i++) {
            const struct operation *send = &activity->recent_sends[i];
            if (send->call)
                add_step(waits, view, &waiter->sent, send)->where = line_of_call(waits, view, send);
        }
    }
    VIEW_EACH (view, comm, comm) {
        struct operation last = comm->last_collective;
        last.comm = VIEW_ID(view, comm, comm);
        if (last.call && comm->size > 1)
            add_step(waits, view, &waiter->standing, &last);
    }
    VIEW_EACH (view, mpi, calls) {
        if (mpi_call_info(calls->call)->traits & IS_COLLECTIVE)
            waiter->collectives_done |= 1ULL << calls->call % 64;
    }
}

/* Each thread has its own record for a peer. */
static void add_traffic(struct waits *waits, const struct view *view, struct waiter *waiter)
{
    size_t first = waits->traffic_count, count = VIEW_COUNT(view, peer), kept = 1;
    if (!count)
        return;
    VIEW_EACH (view, peer, peer) {
        *APPEND(waits->traffic, waits->traffic_count) =
            (struct traffic){peer->rank, peer->sends_begun, peer->receives_finished};
    }
    struct traffic *traffic = waits->traffic + first;
    qsort(traffic, count, sizeof *traffic, traffic_compare);
    for (size_t i = 1; i < count; i++) {
        if (traffic[i].peer != traffic[kept - 1].peer) {
            traffic[kept++] = traffic[i];
            continue;
        }
        traffic[kept - 1].sent += traffic[i].sent;
        traffic[kept - 1].received += traffic[i].received;
    }
    waiter->traffic = (struct span){(uint32_t)first, (uint32_t)kept};
}

void waits_add(struct waits *waits, const struct view *view)
{
    if (view->rank.ranks > waits->rank_count) {
        waits->ranks = xreallocarray(waits->ranks, view->rank.ranks, sizeof *waits->ranks);
        while (waits->rank_count < view->rank.ranks)
            waits->ranks[waits->rank_count++] = (struct waiter){0};
    }
    struct waiter *waiter = &waits->ranks[view->rank.rank];
    if (!(view->rank.flags & RANK_RECORDED))
        return;
    struct thread_state state;
    const struct activity_record *speaker = choose_thread(view, &state);
    waiter->in_world = speaker || view->rank.flags & RANK_MPI_STARTED;
    add_history(waits, view, waiter);
    add_traffic(waits, view, waiter);
    if (view->rank.state == RANK_EXITED && !state.operation && !VIEW_COUNT(view, stop)) {
        waiter->posture = POSTURE_EXITED;
        waiter->where = line_of_finalize(waits, view);
        return;
    }

    waiter->posture = state.posture;
    waiter->seconds = state.seconds;
    if (state.operation) {
        uint32_t traits = mpi_call_info(state.operation->call)->traits;
        waiter->call = state.operation->call;
        waiter->polling = traits & IS_POLL;
        waiter->one_is_enough = traits & IS_ANY;
        waiter->where = line_of_call(waits, view, state.operation);
    }
    if (!waiter->where)
        waiter->where = where_is_thread(waits, view, state.operation ? speaker->thread : 1);
    add_pending(waits, view, waiter, speaker, state.operation);
}
