/* The records of sites, work, devices and names, found by a hash of what they stand for. */
#include "runtime/gpu/gpu.h"

#include "common/sigsafe/hash.h"
#include "common/sigsafe/safe_text.h"
#include "runtime/unwind/unwind.h"

#include <pthread.h>
#include <string.h>

/* Zones, files and modules need the rest of the text table. */
enum { SLOTS = 1 << 16, MOST_TEXTS = 16384, TEXT_BYTES = 384 << 10 };

static struct slot {
    uint64_t hash;
    uint32_t value;
} * slots;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

bool gpu_sites_start(void)
{
    return (slots = recorder_allocate(SLOTS * sizeof *slots));
}

void gpu_lock(void)
{
    pthread_mutex_lock(&lock);
}

void gpu_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

/* A new one holds 0, and is taken only if it is given a value. The tables are full before this is.
 */
static uint32_t *value_of(enum table table, uint64_t hash)
{
    hash = hash_number(hash, table);
    for (uint64_t at = hash;; at++) {
        struct slot *slot = &slots[at % SLOTS];
        if (!slot->value || slot->hash == hash) {
            slot->hash = hash;
            return &slot->value;
        }
    }
}

uint32_t gpu_text(const char *text)
{
    static size_t bytes, count;
    if (!text || !*text)
        return 0;
    uint32_t *offset = value_of(TABLE_text, hash_text(0, text));
    if (!*offset && count < MOST_TEXTS && bytes + strlen(text) < TEXT_BYTES) {
        count++;
        bytes += strlen(text) + 1;
        *offset = segment_add_text(recorder_segment, text);
    }
    return *offset;
}

static bool is_cudas(const struct module *module)
{
    static const char *const names[] = {"libcuda.so", "libcudart.so", "libcupti.so", "librankwise"};
    const char *name = module && module->path ? basename(module->path) : "";
    for (size_t i = 0; *name == 'l' && i < sizeof names / sizeof *names; i++)
        if (strncmp(name, names[i], strlen(names[i])) == 0)
            return true;
    return false;
}

static bool add_frame(const struct frame *frame, void *context)
{
    struct gpu_site_key *key = context;
    if (key->frame_count == 0 && is_cudas(frame->module))
        return true;
    key->frames[key->frame_count].address = frame->address;
    key->frames[key->frame_count].module = frame->module;
    key->hash = hash_number(key->hash, frame->address);
    return ++key->frame_count < GPU_SITE_FRAMES;
}

/* A thread keeps no stack of zones, but each open one has a depth. */
static void add_zones(struct gpu_site_key *key, const struct recorder_thread *self)
{
    const struct zone_record *zone = SEGMENT_RECORDS(recorder_segment, zone);
    uint32_t count = 0;
    key->zones[count++] = self->zone->name;
    for (uint32_t left = segment_count(recorder_segment, TABLE_zone); left > 0; left--, zone++)
        if (zone->thread == self->id && zone->depth && zone != self->zone && count < GPU_SITE_ZONES)
            key->zones[count++] = zone->name;
    while (count > 0)
        key->hash = hash_number(key->hash, key->zones[--count]);
}

void gpu_site_describe(struct gpu_site_key *key)
{
    const struct recorder_thread *self = recorder_self;
    key->hash = hash_text(hash_number(0, (uintptr_t)key->call), key->kernel ? key->kernel : "");
    if (self->zone->id)
        add_zones(key, self);
    unwind(&(struct walk){
        .stack = self->stack, .search = SEARCH_SPARINGLY, .visit = add_frame, .context = key});
}

uint32_t gpu_site_find(const struct gpu_site_key *key)
{
    uint32_t *id = value_of(TABLE_gpu_site, key->hash);
    struct gpu_site_record *site = *id ? NULL : SEGMENT_ADD(recorder_segment, gpu_site);
    if (!site)
        return *id;
    *id = SEGMENT_ID(recorder_segment, gpu_site, site);
    site->kind = key->kind;
    site->call = gpu_text(key->call);
    site->kernel = gpu_text(key->kernel);
    memcpy(site->zones, key->zones, sizeof site->zones);
    for (uint32_t i = 0; i < key->frame_count; i++)
        site->frames[i] = module_code(key->frames[i].module, key->frames[i].address);
    return *id;
}

struct gpu_work_record *gpu_work_find(uint32_t site, enum gpu_work kind, uint32_t kernel)
{
    uint32_t *id =
        value_of(TABLE_gpu_work, hash_number(hash_number(hash_number(0, site), kind), kernel));
    if (*id)
        return SEGMENT_RECORDS(recorder_segment, gpu_work) + *id - 1;
    struct gpu_work_record *work = SEGMENT_ADD(recorder_segment, gpu_work);
    if (work) {
        *work = (struct gpu_work_record){.kind = kind, .site = site, .kernel = kernel};
        *id = SEGMENT_ID(recorder_segment, gpu_work, work);
    }
    return work;
}

struct gpu_device_record *gpu_device_find(const char *uuid, const char *name)
{
    uint32_t *id = value_of(TABLE_gpu_device, hash_text(0, uuid));
    if (*id)
        return SEGMENT_RECORDS(recorder_segment, gpu_device) + *id - 1;
    struct gpu_device_record *device = SEGMENT_ADD(recorder_segment, gpu_device);
    if (device) {
        *id = SEGMENT_ID(recorder_segment, gpu_device, device);
        struct safe_text text = safe_text_on(device->uuid, sizeof device->uuid);
        safe_put(&text, uuid);
        device->name = gpu_text(name);
    }
    return device;
}
