/* rule_gpu.h: the details of the rules gpu_fault and gpu_wait. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_GPU_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_GPU_H

#include "analysis/logs/cuda_log.h"
#include "analysis/verdict/gpu_evidence.h"

struct gpu_fault_ruling {
    /* One rank's fault: from a tool's log if `tool` is set, or else as CUDA returned it. */
    int32_t rank; /* -1 if there is none */
    const char *tool, *log_ending;
    struct kernel_error logged;
    struct stack_group *group; /* of `logged`, in the verdict's stacks */
    const struct gpu_event_seen *returned;
    const struct frame *where;
    struct rankset ranks; /* all that have one */
    enum { GPU_ONLY_FAULT, GPU_CAUSE, GPU_EARLIER, GPU_SURVIVED } role;

    /* Under compute-sanitizer: the ranks with no error, and those where it saw no CUDA call. */
    struct rankset clean, unchecked;
};

struct gpu_wait_ruling {
    const struct gpu_event_seen *wait;
    struct rankset ranks; /* all that wait for the same */
};

#endif
