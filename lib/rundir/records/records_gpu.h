/* records_gpu.h: CUDA calls, what they had the GPU do, and the GPUs. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_GPU_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_GPU_H

#include <stdbool.h>
#include <stdint.h>

enum gpu_call { GPU_CALL_OTHER, GPU_CALL_LAUNCH, GPU_CALL_GRAPH, GPU_CALL_WAIT_FOR_ALL };

enum { GPU_SITE_ZONES = 16, GPU_SITE_FRAMES = 16 };

/* A CUDA call from one stack, within one set of zones. */
struct gpu_site_record {
    uint32_t kind;   /* enum gpu_call */
    uint32_t call;   /* text: "cudaMemcpy" */
    uint32_t kernel; /* text: the mangled name of what a launch starts */
    uint32_t padding;
    uint32_t zones[GPU_SITE_ZONES];   /* texts: the innermost open zone, then the others */
    uint64_t frames[GPU_SITE_FRAMES]; /* code addresses outside CUDA's libraries, innermost first */
};

enum gpu_work {
    GPU_KERNEL = 1,
    GPU_COPY_IN,
    GPU_COPY_OUT,
    GPU_COPY_WITHIN,
    GPU_COPY_TO_PEER,
    GPU_SET
};

/* Work that the GPU has finished. A graph's site has several kinds. */
struct gpu_work_record {
    uint32_t kind;   /* enum gpu_work */
    uint32_t site;   /* or 0 */
    uint32_t kernel; /* text, mangled */
    uint32_t padding;
    uint64_t count, ns, bytes;
};

/* The CUDA call that a thread is in. */
struct gpu_thread_record {
    uint32_t thread;
    uint32_t site; /* 0 if it is in none */
    uint64_t entered;
};

/* A kernel that the GPU has been given. */
struct gpu_launch {
    uint32_t site, kernel; /* either may be 0 */
    uint32_t is_certain;   /* otherwise it is only the last of several that it could be */
};

enum gpu_state_flag {
    GPU_ATTACHED = 1 << 0, /* the program started CUDA, and CUPTI is recording */
    GPU_BLOCKING = 1 << 1, /* a launch returns only when its kernel has ended */
    GPU_CUPTI_FAILED = 1 << 2,
};

/* Present if the rank ran with --gpu. */
struct gpu_state_record {
    uint32_t flags;
    struct gpu_launch unfinished; /* the oldest; zeros if there is none */
    uint32_t error;               /* the first fatal one, or else the last that a launch gave */
    uint32_t error_site;          /* the call that returned it */
    struct gpu_launch failed;
    uint32_t padding;
    uint64_t launches;
    uint64_t untimed; /* kernels and copies that are in no gpu_work_record */
};

enum gpu_device_flag {
    GPU_VISIBLE = 1 << 0, /* CUDA_VISIBLE_DEVICES lets this rank use it */
};

/* A GPU of the node. NVML's figures are of the whole GPU, whoever used it. */
struct gpu_device_record {
    char uuid[48]; /* "GPU-6f1c..." */
    uint32_t name; /* text */
    uint32_t flags;
    uint32_t number; /* NVML's, plus 1; 0 if NVML does not know it */
    uint32_t readings;
    uint64_t busy_percent; /* summed over the readings */
    uint64_t peak_bytes, total_bytes;
    uint64_t work_ns; /* of this rank */
};

/* After one of these a process can no longer use its GPU. The runtime's and the driver's numbers
 * agree. */
static inline bool gpu_error_is_fatal(uint32_t error)
{
    return error == 214 || error == 700 || error == 702 || error == 710 ||
           (error >= 714 && error <= 719);
}

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(gpu_state, KIND_FROM_NAME, 1)
RECORDED_TABLE(gpu_thread, KIND_FROM_NAME, 1024)
RECORDED_TABLE(gpu_work, KIND_FROM_NAME, 16384)
RECORDED_TABLE(gpu_site, KIND_FROM_NAME, 8192)
RECORDED_TABLE(gpu_device, KIND_FROM_NAME, 64)
#endif
