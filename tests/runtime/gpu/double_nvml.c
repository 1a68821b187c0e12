/* NVML. Where the toolkit has its header, that checks the recorder's own declarations too. */
#include "double.h"

#include "runtime/gpu/nvml.h"

#include <stdio.h>

#if __has_include(<nvml.h>)
#include <nvml.h>
#define SAME(ours, theirs, field)                                                                  \
    _Static_assert(sizeof(struct ours) == sizeof(theirs) &&                                        \
                       offsetof(struct ours, field) == offsetof(theirs, field),                    \
                   #theirs " has changed")
SAME(nvml_use, nvmlUtilization_t, gpu);
SAME(nvml_memory, nvmlMemory_t, total);
SAME(nvml_memory, nvmlMemory_t, used);
_Static_assert(NVML_TEXT_BYTES >= NVML_DEVICE_UUID_V2_BUFFER_SIZE, "a UUID fits");
_Static_assert(NVML_TEXT_BYTES >= NVML_DEVICE_NAME_V2_BUFFER_SIZE, "a name fits");
#else
typedef int nvmlReturn_t;
typedef struct nvmlDevice_st *nvmlDevice_t;
typedef struct nvml_use nvmlUtilization_t;
typedef struct nvml_memory nvmlMemory_t;
#define DECLARE(name, ...) int name(__VA_ARGS__);
NVML_FUNCTIONS(DECLARE)
#endif

unsigned double_readings;
static char handles[16];

nvmlReturn_t nvmlInit_v2(void)
{
    return 0;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned *deviceCount)
{
    *deviceCount = double_setting("DOUBLE_GPUS", 1);
    return 0;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t *device)
{
    *device = (nvmlDevice_t)&handles[index];
    return 0;
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char *uuid, unsigned length)
{
    snprintf(uuid, length, "GPU-01234567-89ab-cdef-0123-456789abcd%02x",
             (unsigned)((char *)device - handles));
    return 0;
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char *name, unsigned length)
{
    (void)device;
    snprintf(name, length, "Double");
    return 0;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t *utilization)
{
    *utilization = (nvmlUtilization_t){.gpu = double_setting("DOUBLE_BUSY", 90)};
    __atomic_fetch_add(&double_readings, (char *)device == handles, __ATOMIC_RELAXED);
    return 0;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t *memory)
{
    (void)device;
    *memory = (nvmlMemory_t){.total = 8ULL << 30, .free = 7ULL << 30, .used = 1ULL << 30};
    return 0;
}
