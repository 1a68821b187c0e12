/* names.h: which CUDA calls are followed. Their numbers change between releases, and names do not.
 */
#ifndef RANKWISE_RUNTIME_GPU_CUPTI_NAMES_H
#define RANKWISE_RUNTIME_GPU_CUPTI_NAMES_H

#include "runtime/gpu/hooks.h"

struct followed_call {
    const char *start; /* of its name, after "cu" or "cuda" */
    enum gpu_call kind;
    bool loses_events; /* unless they are collected first */
};

/* NAME is as cuptiGetCallbackName gives it: "__cudaLaunchKernel_ptsz_v13000". NULL for others. */
const struct followed_call *followed_call_find(const char *name);

#endif
