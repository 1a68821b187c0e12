/* request.h: what the job that we are in asked Slurm for. */
#ifndef RANKWISE_LAUNCH_SLURM_REQUEST_H
#define RANKWISE_LAUNCH_SLURM_REQUEST_H

#include <stdbool.h>

/* What Slurm does not say, or does not limit, is 0. */
struct slurm_request {
    double time_limit_s, elapsed_s;
    double cpus, nodes, memory_bytes; /* over the whole job */
    bool memory_is_per_cpu;
};

/* Asks the controller, for 3 s at most. */
struct slurm_request slurm_ask_request(void);

#endif
