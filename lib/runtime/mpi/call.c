/* The parts of a call that are not inline. */
#include "runtime/mpi/call.h"

#include "runtime/mpi/misuse.h"

MPI_HOT struct mpi_state mpi_state;
RECORDER_TLS struct mpi_thread *mpi_ready;

static struct mpi_thread *create_thread(struct recorder_thread *thread)
{
    struct activity_record *activity = SEGMENT_ADD(recorder_segment, activity);
    struct mpi_thread *c = activity ? recorder_allocate(sizeof *c) : NULL;
    if (!c)
        return NULL;
    activity->thread = thread->id;
    c->in.activity = activity;
    c->thread = thread;
    c->traced = thread->timeline;
    c->comm = comm_search(0);
    c->claim.stamp = (uint64_t)thread->id << 48;
    __atomic_store_n(&thread->mpi, c, __ATOMIC_RELEASE);
    return c;
}

struct mpi_thread *call_thread(const void *frame)
{
    struct recorder_thread *thread = mpi_state.recording ? recorder_thread() : NULL;
    if (!thread)
        return NULL;
    struct mpi_thread *c = thread->mpi ? thread->mpi : create_thread(thread);
    if (!c || !c->in.activity->current.call)
        return c;
    /* An error handler that throws leaves its call without an end. */
    if ((uintptr_t)frame < (uintptr_t)c->in.frame)
        return NULL;
    if (thread->timeline) {
        call_returned(c);
        trace_end(c);
    }
    c->in.activity->current.call = CALL_NONE;
    return c;
}

struct mpi_thread *call_begin_slowly(struct entry *entry, enum mpi_call call, struct caller caller)
{
    struct mpi_thread *c = call_thread(caller.frame);
    if (!c) {
        if (mpi_in_call())
            misuse_unseen(mpi_in_call()->activity->current.call, call);
        return NULL;
    }
    if (c->handover.call) {
        caller = c->handover.caller;
        c->fortran_requests = c->handover.requests;
        entry = c->handover.through ? c->handover.through : entry;
        c->handover = (struct handover){0};
    }
    c->in.frame = caller.frame;
    c->site = sites_find(c, entry, caller.address);
    call_open(c, call, caller.address);
    return c;
}

void call_end_slowly(struct mpi_thread *c, enum mpi_call call, uint32_t traits)
{
    call_end(c, call, traits);
}

/* MPI's Fortran bindings call the PMPI_ names, and so does a tool that was preloaded ahead of us.
 * Any other caller is MPI itself, or does not want to be counted. */
bool call_hand_over(struct entry *entry, struct caller caller)
{
    struct mpi_thread *c = call_thread(caller.frame);
    if (!c)
        return false;
    if (c->handover.call != entry->call) {
        if (entry->ahead == AHEAD_UNTRIED)
            entry->ahead = host_is_wrapped_ahead(entry->name + 1) ? AHEAD_WRAPPED : AHEAD_NOTHING;
        if (entry->ahead == AHEAD_NOTHING)
            return false;
        c->handover = (struct handover){.call = entry->call, .caller = caller};
    }
    c->handover.through = entry;
    mpi_ready = NULL;
    return true;
}

void call_collective(struct mpi_thread *c, struct comm *comm)
{
    struct operation *current = &c->in.activity->current;
    call_on(c, comm);
    current->sequence = comm->record->last_collective.sequence + 1;
    /* A copy of the whole would stall on the narrow stores that have just made it. */
    const volatile struct operation *fresh = current;
    comm->record->last_collective = (struct operation){.site = fresh->site,
                                                       .call = fresh->call,
                                                       .flags = fresh->flags,
                                                       .comm = fresh->comm,
                                                       .peer = fresh->peer,
                                                       .tag = fresh->tag,
                                                       .sequence = fresh->sequence};
}

void call_rooted(struct mpi_thread *c, int root, struct comm *comm)
{
    c->root = root;
    c->in.activity->current.peer = root == abi.root ? group_world_rank(comm->local, comm->rank)
                                                    : group_world_rank(comm->peers, root);
    call_collective(c, comm);
}

static void end_thread(struct recorder_thread *thread)
{
    mpi_ready = NULL;
    if (thread->mpi)
        thread->mpi->in.activity->current.call = thread->mpi->in.activity->polled.call = CALL_NONE;
}

static void forked(void)
{
    mpi_ready = NULL;
    mpi_state.recording = false;
}

static void time_if_untimed(struct recorder_thread *thread)
{
    struct mpi_thread *c = thread ? __atomic_load_n(&thread->mpi, __ATOMIC_ACQUIRE) : NULL;
    if (c && c->is_untimed && c->in.activity->current.call)
        call_start_clock(c);
}

static void tick(const ucontext_t *context)
{
    (void)context;
    time_if_untimed(recorder_self);
}

RECORDER_PART(mpi) = {
    .tick = tick, .watch = time_if_untimed, .end_thread = end_thread, .forked = forked};
