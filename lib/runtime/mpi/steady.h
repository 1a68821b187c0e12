/* steady.h: a shorter way through the commonest calls, from a site that has a plan.
 *
 * Each records just what its row of mpi_calls.def does. It takes the call's arguments as words, and
 * returns false, having done nothing, if they are not those of the plan. */
#ifndef RANKWISE_RUNTIME_MPI_STEADY_H
#define RANKWISE_RUNTIME_MPI_STEADY_H

#include "runtime/mpi/agreement.h"
#include "runtime/mpi/claim.h"
#include "runtime/mpi/failure.h"
#include "runtime/mpi/lend.h"
#include "runtime/mpi/plan.h"
#include "runtime/mpi/request.h"

#pragma GCC visibility push(hidden)

#define IS_STEADY_SEND(id) ((id) == CALL_Send || (id) == CALL_Isend || (id) == CALL_Issend)
#define IS_STEADY_RECEIVE(id) ((id) == CALL_Recv || (id) == CALL_Irecv)
#define IS_STEADY_MESSAGE(id) (IS_STEADY_SEND(id) || IS_STEADY_RECEIVE(id))
#define IS_STEADY_WAIT(id) ((id) == CALL_Wait || (id) == CALL_Waitall)
#define IS_STEADY(id) (IS_STEADY_MESSAGE(id) || IS_STEADY_WAIT(id) || (id) == CALL_Allreduce)

struct steady {
    struct mpi_thread *c;
    struct plan *plan;
    enum mpi_call call;
    struct caller caller;
    size_t word_count;
    uintptr_t words[MOST_PARAMETERS];
    int result;
    uint64_t ticks;
};

enum { MESSAGE_BUFFER, MESSAGE_COUNT, MESSAGE_TYPE, MESSAGE_PEER, MESSAGE_TAG, MESSAGE_COMM };
enum { MESSAGE_LAST = MESSAGE_COMM + 1 }; /* a request or a status */
enum { REDUCE_FROM, REDUCE_TO, REDUCE_COUNT, REDUCE_TYPE, REDUCE_OP, REDUCE_COMM };

INLINE void steady_open(struct steady *s, int32_t peer, int32_t tag, bool cannot_block)
{
    struct mpi_thread *c = s->c;
    const struct plan *plan = s->plan;
    struct activity_record *activity = c->in.activity;
    volatile uintptr_t *kept = c->arguments;
#pragma GCC unroll 8
    for (size_t i = 0; i < s->word_count; i++)
        kept[i] = s->words[i];
    mpi_ready = NULL;
    c->in.caller = s->caller.address;
    c->in.frame = s->caller.frame;
    c->site = plan->site;
    c->comm = plan->comm;
    c->found_nothing = false;
    call_begin_timing(c, cannot_block && plan->pace.untimed);
    activity->zone = plan->zone_id;
    activity->region = plan->region;
    activity->current.site = plan->operation.site;
    activity->current.peer = peer;
    activity->current.tag = tag;
    activity->current.sequence = 0;
    __atomic_thread_fence(__ATOMIC_RELEASE);
    /* With its flags and communicator. */
    __builtin_memcpy(&activity->current.call, &plan->operation.call, sizeof(uint64_t));
}

/* Pass the call on. If it fails, that is the end of it. */
INLINE bool steady_pass_on(struct steady *s, bool cannot_block)
{
    struct mpi_thread *c = s->c;
    const uintptr_t *w = s->words;
    void *next = s->plan->next;
    typedef uintptr_t W;
    if (s->word_count <= 3)
        s->result = ((int (*)(W, W, W))next)(w[0], w[1], w[2]);
    else if (s->word_count <= 6)
        s->result = ((int (*)(W, W, W, W, W, W))next)(w[0], w[1], w[2], w[3], w[4], w[5]);
    else
        s->result = ((int (*)(W, W, W, W, W, W, W))next)(w[0], w[1], w[2], w[3], w[4], w[5], w[6]);
    s->ticks = call_returned_paced(c, cannot_block ? &s->plan->pace : NULL);
    if (LIKELY(s->result == ABI_SUCCESS))
        return true;
    c->sent = c->received = c->size = 0;
    failure_note(s->result);
    if (IS_STEADY_WAIT(s->call))
        request_freed(c);
    call_end_slowly(c, s->call, 0);
    return false;
}

INLINE void steady_end(struct steady *s, uint64_t size, uint64_t sent, uint64_t received)
{
    struct mpi_thread *c = s->c;
    call_leave(c, 0, s->ticks);
    totals_add(plan_record(c, s->plan, size), s->ticks, sent, received);
    mpi_ready = c;
}

INLINE bool steady_message(struct steady *s)
{
    struct mpi_thread *c = s->c;
    struct plan *plan = s->plan;
    uintptr_t *w = s->words;
    int64_t count = (arg_count)w[MESSAGE_COUNT];
    if (UNLIKELY(w[MESSAGE_COMM] != plan->comm_handle || w[MESSAGE_TYPE] != plan->type.handle ||
                 count < 0))
        return false;
    bool sends = IS_STEADY_SEND(s->call), blocks = s->call == CALL_Send || s->call == CALL_Recv;
    int32_t peer = group_world_rank(plan->peers, (int)w[MESSAGE_PEER]), tag = (int)w[MESSAGE_TAG];
    bool cannot_block = !blocks || peer == PEER_NONE;
    uint64_t bytes = peer == PEER_NONE ? 0 : count * plan->type.size;
    c->buffer = w[MESSAGE_BUFFER];
    c->room = bytes;
    c->sources = plan->peers;
    steady_open(s, peer, !sends && tag == abi.any_tag ? TAG_ANY : tag, cannot_block);
    if (sends && peer >= 0)
        lend_note_send(c, plan->origin, peer, tag, bytes);
    else if (!sends && bytes)
        buffers_will_write(c, (const void *)w[MESSAGE_BUFFER], &plan->type, count);
    if (s->call == CALL_Recv && status_is_ignored((struct mpi_status *)w[MESSAGE_LAST]))
        w[MESSAGE_LAST] = (uintptr_t)&c->status;
    if (!steady_pass_on(s, cannot_block))
        return true;

    struct operation *current = &c->in.activity->current;
    if (s->call == CALL_Recv) {
        bytes = message_arrived_now(c, (const struct mpi_status *)w[MESSAGE_LAST]);
        steady_end(s, bytes, 0, bytes);
        return true;
    }
    bytes = c->room;
    if (sends)
        message_begun(c, current, bytes);
    if (!blocks)
        claim_made(c, (const struct mpi_handles *)w[MESSAGE_LAST], (const void *)w[MESSAGE_LAST],
                   !sends, plan->origin);
    steady_end(s, bytes, sends ? bytes : 0, 0);
    return true;
}

INLINE bool steady_wait_in(struct steady *s, enum abi_kind kind)
{
    struct mpi_thread *c = s->c;
    bool is_one = s->call == CALL_Wait;
    int count = is_one ? 1 : (int)s->words[0];
    const struct mpi_handles *handles = (const struct mpi_handles *)s->words[!is_one];
    uintptr_t *statuses = &s->words[s->word_count - 1];
    if (UNLIKELY((size_t)count > c->claim.room || !handles))
        return false;
    steady_open(s, PEER_NONE, TAG_ANY, false);
    *statuses = (uintptr_t)claim_each(c, kind, count, handles, (struct mpi_status *)*statuses);
    if (is_one)
        c->claim.given_statuses = NULL;
    if (!steady_pass_on(s, false))
        return true;

    uint64_t received = 0;
    call_found(c, c->claim.any_active);
    request_table_lock();
    for (int i = 0; i < c->claim.count; i++)
        received += claim_complete(c, kind, c->claim.items[i].request,
                                   abi_handle_address(kind, c->claim.handles, i),
                                   abi_status_at((const struct mpi_status *)*statuses, i));
    request_table_unlock();
    steady_end(s, received, 0, received);
    return true;
}

INLINE bool steady_wait(struct steady *s)
{
    if (abi.kind == ABI_OPEN_MPI)
        return steady_wait_in(s, ABI_OPEN_MPI);
    return abi.kind == ABI_MPICH && steady_wait_in(s, ABI_MPICH);
}

INLINE bool steady_reduction(struct steady *s)
{
    struct mpi_thread *c = s->c;
    struct plan *plan = s->plan;
    const uintptr_t *w = s->words;
    int64_t count = (arg_count)w[REDUCE_COUNT];
    if (UNLIKELY(w[REDUCE_COMM] != plan->comm_handle || w[REDUCE_TYPE] != plan->type.handle ||
                 w[REDUCE_OP] != plan->op_handle || count < 0))
        return false;
    bool cannot_block = plan->peers->size == 1;
    uint64_t bytes = count * plan->type.size;
    steady_open(s, PEER_NONE, TAG_ANY, cannot_block);
    call_collective(c, plan->comm);
    if (LIKELY(checks.on))
        agree_on_allreduce(c, (const void *)w[REDUCE_FROM], (const void *)w[REDUCE_TO], count,
                           &plan->type, plan->op);
    if (steady_pass_on(s, cannot_block))
        steady_end(s, bytes, bytes, bytes);
    return true;
}

/* The choice is a macro's, so that each wrapper has only its own to inline. */
#define STEADY_CALL(id, s)                                                                         \
    (IS_STEADY_MESSAGE(id) ? steady_message(s)                                                     \
     : IS_STEADY_WAIT(id)  ? steady_wait(s)                                                        \
                           : steady_reduction(s))

/* After a call that went the long way, and succeeded. Not after each, so that a site whose
 * arguments keep changing pays little for plans that it cannot use. */
INLINE void steady_consider(struct mpi_thread *c, enum mpi_call call, const void *address)
{
    enum { CALLS_FOR_A_PLAN = 16 };
    const uintptr_t *w = c->arguments;
    if (LIKELY(++c->site->unplanned_calls % CALLS_FOR_A_PLAN))
        return;
    if (IS_STEADY_MESSAGE(call))
        plan_make(c, address, w[MESSAGE_COMM], w[MESSAGE_TYPE], 0);
    else if (IS_STEADY_WAIT(call))
        plan_make(c, address, 0, 0, 0);
    else
        plan_make(c, address, w[REDUCE_COMM], w[REDUCE_TYPE], w[REDUCE_OP]);
}

#pragma GCC visibility pop

#endif
