/* watcher.h: the runtime's one thread. It answers requests for stacks, and sees blocked time. */
#ifndef RANKWISE_RUNTIME_SAMPLER_WATCHER_H
#define RANKWISE_RUNTIME_SAMPLER_WATCHER_H

#include <stdbool.h>

#pragma GCC visibility push(hidden)

enum watcher_duty {
    WATCH_NOTHING,
    WATCH_REQUESTS, /* under a debugger, which would notice anything more */
    WATCH_PLACES,   /* also keeps the stack table roughly up to date */
    WATCH_TIME,
};

extern enum watcher_duty watcher_duty;

/* It runs while any recorded thread does, so that it never keeps the process alive. */
void watcher_add_thread(void);
void watcher_remove_thread(void);

/* End it for now, if the process would otherwise have one thread. After true, call resume. */
bool watcher_pause(void);
void watcher_resume(void);

#pragma GCC visibility pop

#endif
