/* watch.h: seeing what is written to one descriptor, or put on stderr. */
#ifndef RANKWISE_RUNTIME_IO_WATCH_H
#define RANKWISE_RUNTIME_IO_WATCH_H

#include <stddef.h>

#pragma GCC visibility push(hidden)

/* From now on, call WATCHER before each write(2) to FD. */
void io_watch(int fd, void (*watcher)(const void *data, size_t size));

/* The same for each fputs to stderr, and each fprintf of a lone "%s". */
void io_watch_errors(void (*watcher)(const char *text));

#pragma GCC visibility pop

#endif
