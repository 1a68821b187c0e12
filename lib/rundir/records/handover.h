/* handover.h: how a process gives its segment to its supervisor.
 *
 * The supervisor listens on an abstract SOCK_SEQPACKET socket, so that nothing is left on the node,
 * and puts its name in RANKWISE_SUPERVISOR. A process that starts recording connects and sends the
 * segment's descriptor with one byte, and waits for no answer. Both ends refuse another user's
 * process. A wrapper script may run several such processes; the rank is the one that starts MPI.
 *
 * A rank that is about to fail connects again, sends nothing, and waits for the supervisor to close
 * the connection, since the launcher kills all ranks as soon as it learns of the failure. */
#ifndef RANKWISE_RUNDIR_RECORDS_HANDOVER_H
#define RANKWISE_RUNDIR_RECORDS_HANDOVER_H

#include <stddef.h>

/* Each returns a non-blocking, close-on-exec socket, or -1 with errno. */
int handover_listen(const char *name);
int handover_accept(int listener);
int handover_connect(const char *name);

/* Send or receive one message of SIZE bytes with a descriptor. Sending returns 0, and receiving
 * the descriptor; both return -1 with errno on failure. */
int handover_send(int socket, int fd, const void *message, size_t size);
int handover_receive(int socket, void *message, size_t size);

#endif
