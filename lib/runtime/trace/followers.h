/* followers.h: other people's tools, told of zones as they open and close. */
#ifndef RANKWISE_RUNTIME_TRACE_FOLLOWERS_H
#define RANKWISE_RUNTIME_TRACE_FOLLOWERS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

struct follower {
    /* KEY is below FOLLOWER_KEYS, and stands for NAME, which lasts. The result goes to `end`. */
    uint64_t (*begin)(uint32_t key, const char *name);
    void (*end)(uint64_t token);
    bool takes_regions; /* which need not nest with zones */
};

enum { FOLLOWER_KEYS = 1 << 16 };

/* Each is NULL unless the environment asks for it on this rank, and it could be started.
 * END_OPEN_ZONES tells the follower that all that is open on this thread has ended. */
const struct follower *tracy_follower(int32_t rank, void (*end_open_zones)(void));
const struct follower *callgrind_follower(void);

#pragma GCC visibility pop

#endif
