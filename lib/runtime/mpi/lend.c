#include "runtime/mpi/lend.h"

static bool is_buffered(enum mpi_call call)
{
    return call == CALL_Bsend || call == CALL_Ibsend || call == CALL_Bsend_init;
}

void lend_strictly(struct mpi_thread *c, const struct operation *message, const void *buffer,
                   struct span span, bool receives)
{
    buffers_use(c, buffer, span, receives);
    bool is_matched = message->call == CALL_Mrecv || message->call == CALL_Imrecv;
    /* A receive that overtakes a matched message would be paired with the wrong send. */
    if (message->peer == PEER_UNKNOWN || !message->comm ||
        (receives && !is_matched && c->matched.handle))
        misuse_flag(CHECKS_EVENTS_CUT);
    if (is_matched)
        c->matched.handle = 0;
    if (!message->comm)
        return;
    struct logged_record *event = &c->strict.events[receives];
    *event = (struct logged_record){
        .kind = receives ? LOGGED_RECEIVE : LOGGED_SEND,
        .site = message->site,
        .call = message->call,
        .comm = SEGMENT_RECORDS(recorder_segment, comm)[message->comm - 1].identity,
        .peer = message->peer,
        .tag = message->tag,
        .bytes = span.bytes,
        .datatype = span.datatype,
        .flags = is_buffered(message->call) ? LOGGED_BUFFERED : 0};
    if (!receives)
        return;
    event->flags |= (message->peer == PEER_ANY ? LOGGED_ANY_SOURCE : 0) |
                    (message->tag == TAG_ANY ? LOGGED_ANY_TAG : 0) |
                    (c->has_probed ? LOGGED_BY_CHANCE : 0);
    c->has_probed = false;
}
