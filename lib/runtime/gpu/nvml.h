/* nvml.h: the part of NVML that we call. It comes with the driver, and not every toolkit has its
 * header. Each function returns 0 for success. */
#ifndef RANKWISE_RUNTIME_GPU_NVML_H
#define RANKWISE_RUNTIME_GPU_NVML_H

struct nvmlDevice_st;

struct nvml_use {
    unsigned gpu, memory; /* in percent */
};

struct nvml_memory {
    unsigned long long total, free, used;
};

enum { NVML_TEXT_BYTES = 96 };

#define NVML_FUNCTIONS(X)                                                                          \
    X(nvmlInit_v2, void)                                                                           \
    X(nvmlDeviceGetCount_v2, unsigned *)                                                           \
    X(nvmlDeviceGetHandleByIndex_v2, unsigned, struct nvmlDevice_st **)                            \
    X(nvmlDeviceGetUUID, struct nvmlDevice_st *, char *, unsigned)                                 \
    X(nvmlDeviceGetName, struct nvmlDevice_st *, char *, unsigned)                                 \
    X(nvmlDeviceGetUtilizationRates, struct nvmlDevice_st *, struct nvml_use *)                    \
    X(nvmlDeviceGetMemoryInfo, struct nvmlDevice_st *, struct nvml_memory *)

#endif
