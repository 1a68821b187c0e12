/* parallel.h: one job on all the processors that this process may use. */
#ifndef RANKWISE_PLOTFILE_IO_PARALLEL_H
#define RANKWISE_PLOTFILE_IO_PARALLEL_H

#include <stdint.h>

struct error;

enum { PARALLEL_MOST = 16 };

/* WORKER is below PARALLEL_MOST, and no two calls at once have the same. */
typedef int parallel_task(void *context, int worker, int64_t task, struct error *err);

/* Call RUN for each task below COUNT, starting them in order, on at most MOST threads. After a
 * failure no more are started. A call from inside a shared job keeps to its own thread.
 * RANKWISE_THREADS sets the number of threads. */
int parallel_for(int64_t count, int most, parallel_task *run, void *context, struct error *err);

/* Have the outermost job of this thread tell how far it has come. */
void parallel_report_to(void (*progress)(const char *what, uint64_t done, uint64_t total));

#endif
