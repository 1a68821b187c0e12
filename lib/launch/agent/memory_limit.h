/* memory_limit.h: the tightest limit on a process's memory: a cgroup's, or else the node's. */
#ifndef RANKWISE_LAUNCH_AGENT_MEMORY_LIMIT_H
#define RANKWISE_LAUNCH_AGENT_MEMORY_LIMIT_H

#include "rundir/records/records.h"

struct memory_limit {
    char *own;     /* the folder of the process's cgroup, or NULL */
    char *binding; /* that of the cgroup that has the limit; NULL if it is the node */
    uint64_t bytes;
    uint64_t earlier_kills;
};

/* PROC is "/proc", and PROCESS a folder in it. What cannot be read is left zero. */
struct memory_limit memory_limit_find(const char *proc, const char *process);
void memory_limit_clear(struct memory_limit *limit);

/* All but `ticks` and `kills`. */
struct memory_limit_record memory_limit_read(const struct memory_limit *limit, const char *proc);
/* Of processes in the cgroup `own`, since it was found. */
uint32_t memory_limit_kills(const struct memory_limit *limit);

#endif
