/* From a rank's records to what it waits for, and what it has sent. */
#include "analysis/hang/waits.h"

#include "analysis/stacks/libraries.h"
#include "analysis/stacks/threads.h"
#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "common/sort.h"
#include "rundir/records/mpi_calls.h"

struct waits *waits_create(struct symbols *symbols)
{
    struct waits *waits = xcalloc(1, sizeof *waits);
    waits->symbols = symbols;
    (void)APPEND(waits->ops, waits->op_count); /* so that an empty span has an address */
    return waits;
}

void waits_destroy(struct waits *waits)
{
    if (!waits)
        return;
    for (size_t i = 0; i < waits->comm_count; i++)
        free(waits->comms[i]);
    free(waits->comms);
    free(waits->members);
    pair_index_clear(&waits->comm_ids);
    pair_index_clear(&waits->lock_ids);
    free(waits->locks);
    free(waits->ranks);
    free(waits->ops);
    free(waits->traffic);
    free(waits);
}

static void copy_members(struct waits *waits, const struct view *view, struct member_list list)
{
    const struct members_record *run;
    for (uint32_t i = 0; i < list.count && (run = VIEW_GET(view, members, list.first + i)); i++)
        *APPEND(waits->members, waits->member_count) = *run;
}

static struct communicator *find_comm(struct waits *waits, const struct view *view, uint32_t id)
{
    const struct comm_record *record = VIEW_GET(view, comm, id);
    if (!record || !record->identity)
        return NULL;
    uint32_t known = pair_index_add(&waits->comm_ids, record->identity, 0);
    if (known < waits->comm_count)
        return waits->comms[known];
    size_t first = waits->member_count;
    copy_members(waits, view, record->members);
    copy_members(waits, view, record->remote);
    struct communicator *comm = xcalloc(1, sizeof *comm);
    comm->members = (struct span){(uint32_t)first, (uint32_t)(waits->member_count - first)};
    return *APPEND(waits->comms, waits->comm_count) = comm;
}

static const struct frame *line_of_call(struct waits *waits, const struct view *view,
                                        const struct operation *operation)
{
    if (!operation->site)
        return NULL;
    const struct place *place = symbols_in_view(waits->symbols, view, operation->site);
    struct known_line *known = &waits->lines[hash_number(0, (uintptr_t)place) % KNOWN_LINES];
    if (known->place != place || known->call != operation->call) {
        const char *callee = mpi_call_info(operation->call)->name;
        const struct place *site = symbols_call_site(waits->symbols, view, operation->site, callee);
        *known = (struct known_line){place, operation->call, place_own_frame(site)};
    }
    return known->where;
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

static struct mpi_op *add_op(struct waits *waits, const struct view *view, struct span *span,
                             const struct operation *operation)
{
    if (!span->count++)
        span->first = (uint32_t)waits->op_count;
    struct mpi_op *op = APPEND(waits->ops, waits->op_count);
    *op = (struct mpi_op){.comm = find_comm(waits, view, operation->comm),
                          .sequence = operation->sequence,
                          .peer = operation->peer,
                          .tag = operation->tag,
                          .call = operation->call};
    return op;
}

/* The call in progress was posted after any request. */
static int compare_pending(const void *left, const void *right)
{
    const struct mpi_op *a = left, *b = right;
    return a->peer != b->peer ? SMALLER_FIRST(a->peer, b->peer) : a->is_call - b->is_call;
}

static void add_pending(struct waits *waits, const struct view *view, struct waiter *waiter,
                        const struct thread_wait *wait)
{
    const struct activity_record *activity = wait->activity;
    if (wait->operation) {
        struct mpi_op *op = add_op(waits, view, &waiter->pending, wait->operation);
        op->where = waiter->where;
        op->awaited = op->is_call = true;
    }
    if (wait->operation && mpi_call_info(waiter->call)->kind == KIND_SENDRECV) {
        struct mpi_op *half = add_op(waits, view, &waiter->pending,
                                     &activity->recent_sends[(activity->sends - 1) % RECENT_SENDS]);
        half->call = CALL_Send;
        half->where = waiter->where;
        half->awaited = true;
    }
    VIEW_EACH (view, request, request) {
        if (!request->started.call)
            continue;
        struct mpi_op *op = add_op(waits, view, &waiter->pending, &request->started);
        op->where = line_of_call(waits, view, &request->started);
        op->awaited = wait->operation && request->awaited_by == activity->thread &&
                      request->awaited_at == (uint32_t)activity->progress;
    }
    SORT(waits->ops + waiter->pending.first, waiter->pending.count, compare_pending);
}

static void add_history(struct waits *waits, const struct view *view, struct waiter *waiter)
{
    VIEW_EACH (view, activity, activity) {
        for (int i = 0; i < RECENT_SENDS; i++) {
            const struct operation *send = &activity->recent_sends[i];
            if (send->call)
                add_op(waits, view, &waiter->sent, send)->where = line_of_call(waits, view, send);
        }
    }
    VIEW_EACH (view, comm, comm) {
        struct operation last = comm->last_collective;
        last.comm = VIEW_ID(view, comm, comm);
        if (last.call && comm->size > 1)
            add_op(waits, view, &waiter->last_collectives, &last);
    }
    VIEW_EACH (view, mpi, calls) {
        if (mpi_call_info(calls->call)->traits & IS_COLLECTIVE)
            waiter->collectives_done[calls->call / 8] |= 1 << calls->call % 8;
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

static const struct stack_record *stack_of(struct waits *waits, const struct view *view,
                                           const struct thread_wait *wait)
{
    if (!wait->operation)
        return thread_leading_stack(waits->symbols, view);
    VIEW_EACH (view, stack, record)
        if (record->thread == wait->activity->thread)
            return record;
    return NULL;
}

/* If a library made the call, only the stack has the line that called the library. */
static void find_users_line(struct waits *waits, const struct view *view, struct waiter *waiter,
                            const struct thread_wait *wait)
{
    struct line_search search = {.judged = &waits->judged};
    if (wait->operation && waiter->where && waiter->where->python) {
        waiter->called = symbols_python_call(waits->symbols, waiter->where);
        return;
    }
    if (waiter->where && line_search_add(&search, waiter->where))
        return;
    const struct stack_record *stack = stack_of(waits, view, wait);
    struct line_search outer = line_search_record(waits->symbols, view, stack, &waits->judged);
    bool is_current =
        !wait->operation ||
        (stack && thread_is_at_site(waits->symbols, view, stack, wait->operation->site)) ||
        (stack && stack->flags & (STACK_STOPPED | STACK_EXITED));
    if (!waiter->where || (is_current && outer.merit > search.merit)) {
        waiter->where = outer.where;
        waiter->called = outer.called;
    }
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
    struct thread_wait wait = rank_wait(waits->symbols, view);
    waiter->in_world = wait.activity->thread || view->rank.flags & RANK_MPI_STARTED;
    add_history(waits, view, waiter);
    add_traffic(waits, view, waiter);
    if (view->rank.state == RANK_EXITED && !wait.operation && !VIEW_COUNT(view, stop)) {
        waiter->state = WAIT_EXITED;
        waiter->where = line_of_finalize(waits, view);
        return;
    }

    waiter->state = wait.state;
    waiter->seconds = wait.seconds;
    if (wait.operation) {
        uint32_t traits = mpi_call_info(wait.operation->call)->traits;
        waiter->call = wait.operation->call;
        waiter->one_is_enough = traits & IS_ANY;
        waiter->where = line_of_call(waits, view, wait.operation);
    }
    find_users_line(waits, view, waiter, &wait);
    waits->lacks_requests |= wait.state == WAIT_STUCK && view->tables[TABLE_request].dropped;
    add_pending(waits, view, waiter, &wait);
    waits_note_locks(waits, view->rank.rank);
}
