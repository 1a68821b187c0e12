/* Each GPU's use and memory, from NVML. It lists all that the job's cgroup allows, used or not. */
#include "runtime/gpu/gpu.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/gpu/nvml.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_DEVICES = 32 };

#define DECLARE(name, ...) static int (*name)(__VA_ARGS__);
NVML_FUNCTIONS(DECLARE)

static struct device {
    struct nvmlDevice_st *handle;
    struct gpu_device_record *record;
} devices[MOST_DEVICES];

/* The variable lists numbers, or the first letters of UUIDs. */
static bool is_visible(unsigned number, const char *uuid)
{
    const char *item = getenv("CUDA_VISIBLE_DEVICES");
    if (!item)
        return true;
    for (size_t length; (length = strcspn(item, ",")); item += length + (item[length] == ','))
        if (safe_number(item) == number || strncmp(item, uuid, length) == 0)
            return true;
    return false;
}

static void add_device(struct device *device, unsigned number)
{
    char uuid[NVML_TEXT_BYTES], name[NVML_TEXT_BYTES];
    if (nvmlDeviceGetHandleByIndex_v2(number, &device->handle) ||
        nvmlDeviceGetUUID(device->handle, uuid, sizeof uuid) ||
        nvmlDeviceGetName(device->handle, name, sizeof name))
        return;
    gpu_lock();
    if ((device->record = gpu_device_find(uuid, name))) {
        device->record->number = number + 1;
        device->record->flags |= is_visible(number, uuid) ? GPU_VISIBLE : 0;
    }
    gpu_unlock();
}

void gpu_devices_open(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    bool found = library;
#define FIND(name, ...) found = found && ((name) = dlsym(library, #name));
    NVML_FUNCTIONS(FIND)
    unsigned count;
    if (!found || nvmlInit_v2() || nvmlDeviceGetCount_v2(&count))
        return;
    for (unsigned number = 0; number < MIN(count, MOST_DEVICES); number++)
        add_device(&devices[number], number);
}

void gpu_devices_read(void)
{
    for (const struct device *device = devices; device < devices + MOST_DEVICES; device++) {
        struct gpu_device_record *record = device->record;
        struct nvml_use use;
        struct nvml_memory memory;
        if (record && !nvmlDeviceGetUtilizationRates(device->handle, &use)) { /* not under MIG */
            record->busy_percent += use.gpu;
            record->readings++;
        }
        if (record && !nvmlDeviceGetMemoryInfo(device->handle, &memory)) {
            record->peak_bytes = MAX(record->peak_bytes, memory.used);
            record->total_bytes = memory.total;
        }
    }
}
