/* history.h: the order in which the main thread's time was charged. Signal-safe. */
#ifndef RANKWISE_RUNTIME_SAMPLER_HISTORY_H
#define RANKWISE_RUNTIME_SAMPLER_HISTORY_H

#include "runtime/sampler/stacks.h"

#pragma GCC visibility push(hidden)

/* WATCHED's next NS went to NODE. Both that thread and the watcher call this. */
void history_add(const struct sampler_thread *watched, const struct sample_record *node, int64_t ns,
                 bool blocked);

#pragma GCC visibility pop

#endif
