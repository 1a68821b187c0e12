/* hooks.h: how librankwise-gpu, which alone needs CUDA to build, reaches the runtime's tables.
 * The CUDA driver loads it, and it finds these by the name GPU_HOOKS. All are thread-safe. */
#ifndef RANKWISE_RUNTIME_GPU_HOOKS_H
#define RANKWISE_RUNTIME_GPU_HOOKS_H

#include "rundir/records/records_gpu.h"

/* CUPTI gives a call and the work that it starts one correlation number. */
struct gpu_event {
    enum gpu_work kind;
    uint32_t correlation, device;
    const char *kernel;
    uint64_t start_ns, end_ns, bytes; /* without both times, it had not finished */
};

struct gpu_hooks {
    /* FLUSH has CUPTI hand over its events; with EVEN_UNFINISHED, also those that then never get
     * their times. START is called with signals blocked, and threads that it starts are helpers. */
    void (*attach)(bool (*start)(void), void (*flush)(bool even_unfinished));
    void (*fail)(const char *why);

    /* Around a CUDA call. The runtime's calls have the driver's inside them. */
    void (*enter)(enum gpu_call kind, const char *call, const char *kernel, uint32_t correlation);
    void (*leave)(uint32_t error);

    void (*device)(uint32_t device, const unsigned char uuid[16], const char *name);
    void (*event)(const struct gpu_event *event);
    void (*lost)(uint64_t events);
};

#define GPU_HOOKS "rankwise_gpu_hooks"

/* NULL unless this process records GPUs, and is of that RELEASE. */
typedef const struct gpu_hooks *gpu_hooks_function(const char *release);

#endif
