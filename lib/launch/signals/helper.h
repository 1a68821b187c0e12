/* helper.h: forked processes that work beside a job. A launcher waits for its ranks' pipes to
 * close, so a helper holds none, and one that is stuck in a file system holds nobody up. */
#ifndef RANKWISE_LAUNCH_SIGNALS_HELPER_H
#define RANKWISE_LAUNCH_SIGNALS_HELPER_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* In a child: take NAME, put /dev/null on the three streams, and close all else but KEEP. */
void helper_detach(const char *name, int keep);

/* As fork, with the child detached. Each side gets its end of a message socket in *SOCKET, which
 * is -1 after a failure. */
pid_t helper_fork(const char *name, int *socket);

/* Receive one message of SIZE bytes. False if none comes in time, or the other end has gone. */
bool helper_receive(int socket, void *message, size_t size, double timeout_s);

#endif
