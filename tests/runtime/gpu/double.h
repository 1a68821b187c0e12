/* double.h: a stand-in for CUDA's runtime and driver, CUPTI and NVML, compiled against their
 * headers.
 *
 * Nothing runs on its GPUs, and their clock is made up: a kernel takes the nanoseconds of its first
 * argument, and a copy one for each byte. These variables change it:
 *
 *   DOUBLE_GPUS      how many there are; 1 by default
 *   DOUBLE_BUSY      what NVML says of each one's use, in percent; 90 by default
 *   DOUBLE_READINGS  a wait for the GPU also lasts until NVML has been read this often
 *   DOUBLE_TAKEN     if set, another tool has CUPTI */
#ifndef RANKWISE_TESTS_GPU_DOUBLE_H
#define RANKWISE_TESTS_GPU_DOUBLE_H

#include <cupti.h>
#include <stdbool.h>
#include <stdlib.h>

static inline long double_setting(const char *name, long standard)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : standard;
}

/* Tell the subscriber that CALL is entered or left. */
void double_call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData *call);
/* Add RECORD, if its kind is enabled. An UNFINISHED one holds its buffer back. */
void double_record(const void *record, size_t size, bool unfinished);
void double_record_devices(void);

extern unsigned double_readings;

#endif
