/* tail.h: showing a job's output as it grows, for a person who waits for it. */
#ifndef RANKWISE_JOBS_SWEEP_TAIL_H
#define RANKWISE_JOBS_SWEEP_TAIL_H

#include <sys/types.h>

struct progress;

/* A zeroed struct follows nothing. */
struct tail {
    struct followed_log {
        char *path;
        ino_t inode;
        off_t shown;
    } * logs;
    size_t count;
};

/* What FOLDER's log holds already is passed over. */
void tail_add(struct tail *tail, const char *folder);
/* The logs of a sweep's case, if it has only one; the output of several would be a jumble. */
void tail_add_lone_case(struct tail *tail, const struct progress *progress);

void tail_show(struct tail *tail);
void tail_clear(struct tail *tail);

#endif
