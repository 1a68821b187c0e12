/* gpu.h: what the files that record GPUs share. */
#ifndef RANKWISE_RUNTIME_GPU_GPU_H
#define RANKWISE_RUNTIME_GPU_GPU_H

#include "runtime/core/recorder.h"
#include "runtime/gpu/hooks.h"

#pragma GCC visibility push(hidden)

/* sites.c: finding records by key. All but the first two need the lock. */
bool gpu_sites_start(void);
void gpu_lock(void);
void gpu_unlock(void);

/* What a site is known by. Filling it takes most of a call's time, and needs no lock. */
struct gpu_site_key {
    enum gpu_call kind;
    const char *call, *kernel;
    uint32_t zones[GPU_SITE_ZONES], frame_count;
    struct {
        uintptr_t address;
        struct module *module;
    } frames[GPU_SITE_FRAMES];
    uint64_t hash;
};

/* Complete KEY, of which the first three fields are set, from this thread's zones and stack. */
void gpu_site_describe(struct gpu_site_key *key);
/* Each is 0 or NULL when its table is full. */
uint32_t gpu_site_find(const struct gpu_site_key *key);
uint32_t gpu_text(const char *text);
struct gpu_work_record *gpu_work_find(uint32_t site, enum gpu_work kind, uint32_t kernel);
struct gpu_device_record *gpu_device_find(const char *uuid, const char *name);

/* calls.c */
extern struct gpu_state_record *gpu_state;
bool gpu_calls_start(void);
void gpu_enter(enum gpu_call kind, const char *call, const char *kernel, uint32_t correlation);
void gpu_leave(uint32_t error);
bool gpu_is_in_call(void); /* this thread */
void gpu_add_device(uint32_t device, const unsigned char uuid[16], const char *name);
void gpu_add_event(const struct gpu_event *event);
/* Hand over the events, and if a call has lasted many polls, find what it waits for. */
void gpu_poll_calls(void (*flush)(bool even_unfinished));

/* devices.c: for the polling thread. Without NVML they do nothing. */
void gpu_devices_open(void);
void gpu_devices_read(void);

#pragma GCC visibility pop

#endif
