/* librankwise-gpu. The CUDA driver loads it as it starts, since CUDA_INJECTION64_PATH names it.
 *
 * Events are read through the oldest of CUPTI's record types that has the fields that we need.
 * Later ones only add fields after those, which the tests check against the headers. */
#include "runtime/gpu/cupti/names.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdlib.h>

/* A buffer is handed over only when all its kernels have ended, so a large one would come late. */
enum { BUFFER_BYTES = 256 << 10, CALLBACK_IDS = 4096 };

static const struct gpu_hooks *hooks;
static const struct followed_call *followed[2][CALLBACK_IDS]; /* the driver's, the runtime's */

static bool succeeded(CUptiResult result)
{
    const char *why = "CUPTI failed";
    if (result == CUPTI_SUCCESS)
        return true;
    cuptiGetResultString(result, &why);
    hooks->fail(result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED
                    ? "another profiler or debugger already has CUPTI"
                    : why);
    return false;
}

static void flush(bool even_unfinished)
{
    cuptiActivityFlushAll(even_unfinished ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
}

static void CUPTIAPI on_call(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                             const void *data)
{
    (void)unused;
    const CUpti_CallbackData *call = data;
    const struct followed_call *known = followed[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id];
    if (call->callbackSite == CUPTI_API_EXIT) {
        hooks->leave(*(const uint32_t *)call->functionReturnValue);
        return;
    }
    if (known->loses_events)
        flush(false);
    /* symbolName holds nothing valid in other calls. */
    hooks->enter(known->kind, call->functionName,
                 known->kind == GPU_CALL_LAUNCH ? call->symbolName : NULL, call->correlationId);
}

static enum gpu_work kind_of_copy(uint8_t kind)
{
    switch (kind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
        return GPU_COPY_IN;
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
        return GPU_COPY_OUT;
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP:
        return GPU_COPY_TO_PEER;
    default:
        return GPU_COPY_WITHIN;
    }
}

#define EVENT_OF(record, ...)                                                                      \
    (&(struct gpu_event){.correlation = (record)->correlationId,                                   \
                         .device = (record)->deviceId,                                             \
                         .start_ns = (record)->start,                                              \
                         .end_ns = (record)->end,                                                  \
                         __VA_ARGS__})

static void read_record(const CUpti_Activity *record)
{
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL) {
        const CUpti_ActivityKernel4 *kernel = (const void *)record;
        hooks->event(EVENT_OF(kernel, .kind = GPU_KERNEL, .kernel = kernel->name));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY) {
        const CUpti_ActivityMemcpy *copy = (const void *)record;
        if (copy->copyKind != CUPTI_ACTIVITY_MEMCPY_KIND_HTOH)
            hooks->event(
                EVENT_OF(copy, .kind = kind_of_copy(copy->copyKind), .bytes = copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMCPY2) {
        const CUpti_ActivityMemcpyPtoP *copy = (const void *)record;
        hooks->event(EVENT_OF(copy, .kind = GPU_COPY_TO_PEER, .bytes = copy->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_MEMSET) {
        const CUpti_ActivityMemset *set = (const void *)record;
        hooks->event(EVENT_OF(set, .kind = GPU_SET, .bytes = set->bytes));
    } else if (record->kind == CUPTI_ACTIVITY_KIND_DEVICE) {
        const CUpti_ActivityDevice3 *device = (const void *)record;
        if (device->isCudaVisible)
            hooks->device(device->id, (const unsigned char *)device->uuid.bytes, device->name);
    }
}

static void CUPTIAPI give_buffer(uint8_t **buffer, size_t *size, size_t *most_records)
{
    *buffer = malloc(BUFFER_BYTES);
    *size = *buffer ? BUFFER_BYTES : 0;
    *most_records = 0;
}

static void CUPTIAPI take_buffer(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                                 size_t used)
{
    (void)size;
    CUpti_Activity *record = NULL;
    while (used && cuptiActivityGetNextRecord(buffer, used, &record) == CUPTI_SUCCESS)
        read_record(record);
    free(buffer);
    size_t dropped;
    if (cuptiActivityGetNumDroppedRecords(context, stream, &dropped) == CUPTI_SUCCESS && dropped)
        hooks->lost(dropped);
}

/* One that is refused is of another release than the driver's, and is never called. */
static void follow_calls(CUpti_SubscriberHandle subscriber, CUpti_CallbackDomain domain)
{
    for (uint32_t id = 1; id < CALLBACK_IDS; id++) {
        const char *name;
        if (cuptiGetCallbackName(domain, id, &name) == CUPTI_SUCCESS &&
            (followed[domain == CUPTI_CB_DOMAIN_RUNTIME_API][id] = followed_call_find(name)))
            cuptiEnableCallback(1, subscriber, domain, id);
    }
}

static bool start(void)
{
    /* CUPTI_ACTIVITY_KIND_KERNEL would make kernels run one at a time. */
    static const CUpti_ActivityKind kinds[] = {
        CUPTI_ACTIVITY_KIND_DEVICE, CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        CUPTI_ACTIVITY_KIND_MEMCPY, CUPTI_ACTIVITY_KIND_MEMCPY2, CUPTI_ACTIVITY_KIND_MEMSET};
    CUpti_SubscriberHandle subscriber;
    if (!succeeded(cuptiSubscribe(&subscriber, on_call, NULL)) ||
        !succeeded(cuptiActivityRegisterCallbacks(give_buffer, take_buffer)))
        return false;
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        if (!succeeded(cuptiActivityEnable(kinds[i])))
            return false;
    follow_calls(subscriber, CUPTI_CB_DOMAIN_DRIVER_API);
    follow_calls(subscriber, CUPTI_CB_DOMAIN_RUNTIME_API);
    return true;
}

/* 1 lets the program go on, which it does whether or not it is recorded. */
__attribute__((visibility("default"))) int InitializeInjection(void);

int InitializeInjection(void)
{
    gpu_hooks_function *find_hooks = dlsym(RTLD_DEFAULT, GPU_HOOKS);
    if (!hooks && find_hooks && (hooks = find_hooks(RANKWISE_VERSION)))
        hooks->attach(start, flush);
    return 1;
}
