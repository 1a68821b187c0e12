/* CUPTI, as its headers describe it. The names of callbacks come from the real library. */
#include "double.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

/* The recorder reads the newest records through older types. */
#define SAME(old, new, field)                                                                      \
    _Static_assert(offsetof(CUpti_Activity##old, field) == offsetof(CUpti_Activity##new, field),   \
                   #new " has moved " #field)
#define SAME_EVENT(old, new, field)                                                                \
    SAME(old, new, start);                                                                         \
    SAME(old, new, end);                                                                           \
    SAME(old, new, deviceId);                                                                      \
    SAME(old, new, correlationId);                                                                 \
    SAME(old, new, field)
SAME_EVENT(Kernel4, Kernel9, name);
SAME_EVENT(Memcpy, Memcpy5, bytes);
SAME_EVENT(MemcpyPtoP, MemcpyPtoP4, bytes);
SAME_EVENT(Memset, Memset4, bytes);
#if CUPTI_API_VERSION >= 130000
SAME_EVENT(Kernel4, Kernel10, name);
SAME_EVENT(Memcpy, Memcpy6, bytes);
SAME(Memcpy, Memcpy6, copyKind);
#endif

enum { RECORD_BYTES = 512, MOST_IDS = 4096 };

static CUpti_CallbackFunc subscriber_function;
static bool enabled_calls[CUPTI_CB_DOMAIN_SIZE][MOST_IDS], enabled_kinds[CUPTI_ACTIVITY_KIND_COUNT];
static CUpti_BuffersCallbackRequestFunc request;
static CUpti_BuffersCallbackCompleteFunc complete;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    uint8_t *bytes;
    size_t size, used;
    bool has_unfinished;
} current;

static void hand_over(void)
{
    if (current.bytes)
        complete(NULL, 0, current.bytes, current.size, current.used);
    memset(&current, 0, sizeof current);
}

void double_record(const void *record, size_t size, bool unfinished)
{
    if (!enabled_kinds[((const CUpti_Activity *)record)->kind])
        return;
    pthread_mutex_lock(&lock);
    if (current.used + RECORD_BYTES > current.size) {
        hand_over();
        request(&current.bytes, &current.size, &(size_t){0});
    }
    if (!current.bytes || (uintptr_t)current.bytes % 8 || size > RECORD_BYTES)
        abort();
    memcpy(current.bytes + current.used, record, size);
    current.used += RECORD_BYTES;
    current.has_unfinished |= unfinished;
    pthread_mutex_unlock(&lock);
}

void double_record_devices(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    for (uint32_t id = 0; id < double_setting("DOUBLE_GPUS", 1); id++) {
        CUpti_ActivityDevice5 device = {.kind = CUPTI_ACTIVITY_KIND_DEVICE,
                                        .id = id,
                                        .name = "Double",
                                        .isCudaVisible =
                                            !visible || strchr(visible, '0' + (int)id)};
        memcpy(device.uuid.bytes, "\x01\x23\x45\x67\x89\xab\xcd\xef\x01\x23\x45\x67\x89\xab\xcd",
               15);
        device.uuid.bytes[15] = (char)id;
        double_record(&device, sizeof device, false);
    }
}

void double_call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, CUpti_CallbackData *call)
{
    if (enabled_calls[domain][id])
        subscriber_function(NULL, domain, id, call);
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *subscriber, CUpti_CallbackFunc callback,
                           void *userdata)
{
    if (subscriber_function || getenv("DOUBLE_TAKEN"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    *subscriber = userdata;
    subscriber_function = callback;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle subscriber,
                                CUpti_CallbackDomain domain, CUpti_CallbackId cbid)
{
    (void)subscriber;
    enabled_calls[domain][cbid] = enable;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiGetCallbackName(CUpti_CallbackDomain domain, uint32_t cbid, const char **name)
{
    static __typeof__(cuptiGetCallbackName) *real;
    if (!real)
        real = dlsym(dlopen(REAL_CUPTI, RTLD_LAZY | RTLD_LOCAL), "cuptiGetCallbackName");
    return real(domain, cbid, name);
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **str)
{
    (void)result;
    *str = "an error of the double's";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc funcBufferRequested,
                                           CUpti_BuffersCallbackCompleteFunc funcBufferCompleted)
{
    request = funcBufferRequested;
    complete = funcBufferCompleted;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind)
{
    enabled_kinds[kind] = true;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushAll(uint32_t flag)
{
    pthread_mutex_lock(&lock);
    if (flag & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED || !current.has_unfinished)
        hand_over();
    pthread_mutex_unlock(&lock);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *buffer, size_t validBufferSizeBytes,
                                       CUpti_Activity **record)
{
    uint8_t *next = *record ? (uint8_t *)*record + RECORD_BYTES : buffer;
    if (next >= buffer + validBufferSizeBytes)
        return CUPTI_ERROR_MAX_LIMIT_REACHED;
    *record = (CUpti_Activity *)next;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext context, uint32_t streamId, size_t *dropped)
{
    (void)context, (void)streamId;
    *dropped = 0;
    return CUPTI_SUCCESS;
}
