/* gpu_evidence.h: the ranks that CUDA gave an error, or that have long been in a CUDA call. */
#ifndef RANKWISE_ANALYSIS_VERDICT_GPU_EVIDENCE_H
#define RANKWISE_ANALYSIS_VERDICT_GPU_EVIDENCE_H

#include "analysis/symbols/symbols.h"

/* Strings and frames belong to the `struct symbols`, and any may be NULL. */
struct gpu_event_seen {
    int32_t rank;
    uint32_t error; /* CUDA's; 0 for a wait */
    double wait_s;
    const char *call; /* that returned the error, or that it waits in */
    const struct frame *called_at;
    const char *kernel;
    const struct frame *launched_at;
    bool is_certain; /* otherwise the kernel is only the last of several that it could be */
};

struct gpu_evidence {
    struct gpu_event_seen *errors, *waits;
    size_t error_count, wait_count;
};

void gpu_evidence_add(struct gpu_evidence *evidence, struct symbols *symbols,
                      const struct view *view);
void gpu_evidence_clear(struct gpu_evidence *evidence);

#endif
