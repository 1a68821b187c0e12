/* Who holds the locks on one-sided windows. */
#include "analysis/hang/waits.h"

#include "common/memory.h"
#include "common/sigsafe/hash.h"
#include "rundir/records/mpi_calls.h"

/* TARGET is PEER_ANY for a shared lock on all ranks, and for an exclusive lock on some rank. */
static uint64_t key_of(const struct communicator *window, int32_t target, bool is_exclusive)
{
    return hash_number(hash_number((uintptr_t)window, (uint32_t)target), is_exclusive);
}

static const struct lock *find(const struct waits *waits, uint64_t key)
{
    uint32_t id = pair_index_find(&waits->lock_ids, key, 0);
    return id == INDEX_ABSENT ? NULL : &waits->locks[id];
}

/* One holder stands for all that share a lock. */
static void hold(struct waits *waits, uint64_t key, int32_t rank, const struct frame *where)
{
    if (pair_index_add(&waits->lock_ids, key, 0) == waits->lock_count)
        *APPEND(waits->locks, waits->lock_count) = (struct lock){rank, where};
}

static bool is_lock(const struct mpi_op *op)
{
    return op->comm && (op->call == CALL_Win_lock || op->call == CALL_Win_lock_all);
}

static bool is_exclusive(const struct mpi_op *op)
{
    return op->call == CALL_Win_lock && op->tag;
}

/* MPI may put off taking a lock until the call that needs it, so a rank that is stuck on the same
 * window and target has only asked for it. */
static bool is_only_asked_for(const struct waits *waits, int32_t rank, const struct mpi_op *lock)
{
    const struct waiter *waiter = &waits->ranks[rank];
    EACH_OP (waits, waiter->pending, call) {
        if (call->is_call)
            return waiter->state == WAIT_STUCK && op_is_one_sided(call) &&
                   call->comm == lock->comm &&
                   (call->peer == lock->peer || lock->call == CALL_Win_lock_all);
    }
    return false;
}

void waits_note_locks(struct waits *waits, int32_t rank)
{
    EACH_OP (waits, waits->ranks[rank].pending, op) {
        if (!is_lock(op) || op->is_call || is_only_asked_for(waits, rank, op))
            continue;
        hold(waits, key_of(op->comm, op->peer, is_exclusive(op)), rank, op->where);
        if (is_exclusive(op))
            hold(waits, key_of(op->comm, PEER_ANY, true), rank, op->where);
    }
}

const struct lock *waits_lock_in_the_way(const struct waits *waits, int32_t rank,
                                         const struct mpi_op *op)
{
    if (!op_is_one_sided(op))
        return NULL;
    int32_t target = op->peer >= 0 ? op->peer : PEER_ANY;
    const struct lock *lock = find(waits, key_of(op->comm, target, true));
    EACH_OP (waits, waits_pending_with(waits, rank, op->peer), asked) {
        if (!lock && is_exclusive(asked) && asked->comm == op->comm &&
            !(lock = find(waits, key_of(op->comm, target, false))))
            lock = find(waits, key_of(op->comm, PEER_ANY, false));
    }
    return lock && lock->holder != rank ? lock : NULL;
}
