/* recordings.h: the segments handed over under one supervisor, and which of them is the rank.
 * A wrapper script may run many programs, and a program may start MPI long after it starts. */
#ifndef RANKWISE_LAUNCH_SUPERVISOR_RECORDINGS_H
#define RANKWISE_LAUNCH_SUPERVISOR_RECORDINGS_H

#include "rundir/records/segment.h"

struct placement;

enum { MOST_RECORDINGS = 32 };

struct recording {
    struct segment *segment;
    int fd;
    uint32_t serial;
    uint64_t inner_launch; /* the key of an mpirun that the program ran, if this is its rank */
};

struct recordings {
    struct recording all[MOST_RECORDINGS]; /* oldest first */
    uint32_t count, added;
    uint64_t launcher_key;
    int32_t program;
};

/* Start with a stand-in, for a program that the runtime never runs in. Returns -1 with errno. */
int recordings_begin(struct recordings *recordings, const struct placement *placement,
                     char *const *program);

/* Have the stand-in, if it is still there, describe process PID. */
void recordings_stand_in_for(struct recordings *recordings, int32_t pid);

/* Take over FD. Returns -1 with errno if it is no segment of this release. */
int recordings_add(struct recordings *recordings, int fd);

const struct recording *recordings_rank(const struct recordings *recordings);

/* Might another become the rank, with no word to us, by starting MPI? */
bool recordings_in_doubt(const struct recordings *recordings);

#endif
