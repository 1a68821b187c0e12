/* deadline.h: work on a file system that may never answer. Signal-safe; errno is not kept. */
#ifndef RANKWISE_RUNTIME_CORE_DEADLINE_H
#define RANKWISE_RUNTIME_CORE_DEADLINE_H

#include <stdint.h>

#pragma GCC visibility push(hidden)

enum when_late {
    LATE_CANCEL,
    LATE_FINISH, /* it goes on alone, so this is only for a process that is ending */
};

/* Call WORK, which returns 0 or an errno, and return that; or ETIMEDOUT after TIMEOUT_S, and at
 * once while earlier work is still stuck. WORK sees our memory, but has its own pid and no
 * descriptors. One thread at a time may call this. */
int deadline_run(int (*work)(void), int64_t timeout_s, enum when_late late);

/* Give this thread an empty table of descriptors, apart from the program's. */
void descriptors_leave(void);

#pragma GCC visibility pop

#endif
