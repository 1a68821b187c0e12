#include "runtime/mpi/trace.h"

#include "runtime/mpi/comm.h"
#include "runtime/mpi/windows.h"
#include "runtime/trace/timeline.h"

static uint64_t identity_of(uint32_t comm)
{
    return comm ? SEGMENT_RECORDS(recorder_segment, comm)[comm - 1].identity : 0;
}

static bool is_shown(const struct mpi_thread *c)
{
    return !(mpi_call_info(c->in.activity->current.call)->traits & IS_UNCOUNTED);
}

void trace_begin(struct mpi_thread *c)
{
    const struct activity_record *activity = c->in.activity;
    if (is_shown(c))
        timeline_call(c->thread, activity->current.call, activity->current.site, activity->entered);
}

void trace_sent(struct mpi_thread *c, const struct operation *send, uint64_t bytes)
{
    window_message(c, WINDOW_SENT, send, identity_of(send->comm), bytes);
    if (c->thread->timeline)
        timeline_sent(c->thread, send->peer, send->tag, identity_of(send->comm), bytes);
}

void trace_received(struct mpi_thread *c, const struct operation *receive, uint64_t bytes)
{
    window_message(c, WINDOW_RECEIVED, receive, identity_of(receive->comm), bytes);
    if (c->thread->timeline)
        timeline_received(c->thread, receive->peer, receive->tag, identity_of(receive->comm), bytes,
                          c->ended);
}

static bool waits_for_all(const struct mpi_thread *c)
{
    enum mpi_call call = c->in.activity->current.call;
    bool needs_all = call == CALL_Allreduce || call == CALL_Allgather || call == CALL_Alltoall;
    return (call == CALL_Barrier || (needs_all && c->received)) && c->comm->id && !c->comm->inter;
}

void trace_end(struct mpi_thread *c)
{
    const struct operation *current = &c->in.activity->current;
    window_call(c);
    if (!c->thread->timeline)
        return;
    uint64_t flags = (waits_for_all(c) ? 0 : COLLECTIVE_LOOSE) |
                     (current->peer == recorder_segment->rank.rank ? COLLECTIVE_ROOT : 0);
    if (current->sequence && c->comm->id && is_shown(c))
        timeline_collective(c->thread, (uint32_t)identity_of(current->comm) | flags,
                            current->sequence, c->ended);
    if (is_shown(c))
        timeline_end(c->thread, c->ended);
}
