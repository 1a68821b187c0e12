/* events.h: with --check-mpi, the log of a rank's first calls, and all its kinds of message.
 * Call these with the lock of pending.h held. */
#ifndef RANKWISE_RUNTIME_MPI_EVENTS_H
#define RANKWISE_RUNTIME_MPI_EVENTS_H

#include "runtime/mpi/misuse.h"

#pragma GCC visibility push(hidden)

/* The event's id, or 0 once the log has ended. */
uint32_t events_add(struct mpi_thread *c, const struct logged_record *event);
/* The call in progress has completed the event with that id, which may be 0. */
void events_complete(struct mpi_thread *c, uint32_t id, enum logged_flag flags);
/* RECEIVE, whose id is ID, has ended with that message. */
void events_arrived(struct logged_record receive, uint32_t id, int32_t peer,
                    struct arrival arrival);

#pragma GCC visibility pop

#endif
