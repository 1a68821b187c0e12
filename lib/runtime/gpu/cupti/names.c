#include "runtime/gpu/cupti/names.h"

#include <string.h>

/* Those that give the GPU work, or may wait for it. */
static const struct followed_call calls[] = {
    {"LaunchKernel", GPU_CALL_LAUNCH, false},
    {"LaunchCooperativeKernel", GPU_CALL_LAUNCH, false},
    {"GraphLaunch", GPU_CALL_GRAPH, false},
    {"DeviceSynchronize", GPU_CALL_WAIT_FOR_ALL, false},
    {"CtxSynchronize", GPU_CALL_WAIT_FOR_ALL, false},
    {"ThreadSynchronize", GPU_CALL_WAIT_FOR_ALL, false},
    {"StreamSynchronize", GPU_CALL_OTHER, false},
    {"EventSynchronize", GPU_CALL_OTHER, false},
    {"Memcpy", GPU_CALL_OTHER, false},
    {"Memset", GPU_CALL_OTHER, false},
    {"Free", GPU_CALL_OTHER, false},
    {"MemFree", GPU_CALL_OTHER, false},
    {"DeviceReset", GPU_CALL_OTHER, true},
    {"DevicePrimaryCtxReset", GPU_CALL_OTHER, true},
    {"CtxDestroy", GPU_CALL_OTHER, true},
};

const struct followed_call *followed_call_find(const char *name)
{
    name += strspn(name, "_");
    if (strncmp(name, "cu", 2) != 0)
        return NULL;
    name += strncmp(name, "cuda", 4) == 0 ? 4 : 2;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strncmp(name, calls[i].start, strlen(calls[i].start)) == 0)
            return &calls[i];
    return NULL;
}
