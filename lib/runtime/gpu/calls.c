/* CUDA calls, and the work that comes of them. A call's site is noted as it is made. Its times come
 * from CUPTI later, and find the site by their correlation number, so nothing waits for the GPU. */
#include "runtime/gpu/gpu.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"

#include <errno.h>

/* More calls than CUDA's queues and CUPTI's buffers hold. */
enum { RECENT_CALLS = 1 << 18, DEVICES = 64, STUCK_POLLS = 20 };

struct gpu_state_record *gpu_state;

static struct recent_call {
    uint32_t correlation, site;
} * recent;

static struct gpu_device_record *devices[DEVICES]; /* by CUPTI's number */
static uint32_t last_launch;                       /* its correlation number */
static uint64_t oldest_unfinished;                 /* of a flush: the same, with 2^32 added */

static RECORDER_TLS struct {
    int depth;
    enum gpu_call kind;
    uint32_t site, correlation, inner_correlation;
} current;

/* By the thread's id, so that they pass to a later thread with it. */
static struct gpu_thread_record *threads[1024];

bool gpu_calls_start(void)
{
    return (recent = recorder_allocate(RECENT_CALLS * sizeof *recent));
}

static struct gpu_thread_record *own_record(void)
{
    uint32_t id = recorder_self->id;
    if (id >= sizeof threads / sizeof *threads)
        return NULL;
    if (!threads[id] && (threads[id] = SEGMENT_ADD(recorder_segment, gpu_thread)))
        threads[id]->thread = id;
    return threads[id];
}

static void begin_call(struct gpu_site_key *key, uint32_t correlation)
{
    gpu_site_describe(key);
    gpu_lock();
    current.site = gpu_site_find(key);
    gpu_unlock();
    current.kind = key->kind;
    current.correlation = correlation;
    struct gpu_thread_record *own = own_record();
    if (own) {
        own->entered = clock_ticks();
        own->site = current.site;
    }
}

void gpu_enter(enum gpu_call kind, const char *call, const char *kernel, uint32_t correlation)
{
    int saved = errno;
    if (!recorder_thread())
        return;
    if (current.depth++ == 0)
        begin_call(&(struct gpu_site_key){.kind = kind, .call = call, .kernel = kernel},
                   correlation);
    current.inner_correlation = correlation;
    gpu_lock();
    recent[correlation % RECENT_CALLS] = (struct recent_call){correlation, current.site};
    gpu_unlock();
    errno = saved;
}

bool gpu_is_in_call(void)
{
    return current.depth > 0;
}

static struct gpu_launch this_launch(void)
{
    return (struct gpu_launch){.site = current.site, .is_certain = current.kind == GPU_CALL_LAUNCH};
}

static void note_launch(void)
{
    struct gpu_launch *unfinished = &gpu_state->unfinished, launch = this_launch();
    bool alone = gpu_state->flags & GPU_BLOCKING || !unfinished->site ||
                 (unfinished->site == launch.site && unfinished->is_certain);
    *unfinished = launch;
    unfinished->is_certain &= alone;
    last_launch = current.inner_correlation;
    gpu_state->launches++;
}

/* A fatal error is a kernel's, and whatever call comes next returns it. Any other is the call's
 * own. */
static void note_error(uint32_t error, bool is_launch)
{
    bool is_fatal = gpu_error_is_fatal(error);
    if (gpu_error_is_fatal(gpu_state->error) || !(is_fatal || is_launch))
        return;
    bool is_own = is_launch && (!is_fatal || gpu_state->flags & GPU_BLOCKING);
    gpu_state->failed = is_own ? this_launch() : gpu_state->unfinished;
    gpu_state->error_site = current.site;
    gpu_state->error = error;
}

void gpu_leave(uint32_t error)
{
    if (!recorder_self || current.depth == 0 || --current.depth > 0)
        return;
    struct gpu_thread_record *own = own_record();
    if (own)
        own->site = 0;
    bool is_launch = current.kind == GPU_CALL_LAUNCH || current.kind == GPU_CALL_GRAPH;
    gpu_lock();
    if (error)
        note_error(error, is_launch);
    else if (is_launch)
        note_launch();
    /* Another thread may have launched since this one began to wait. */
    else if (current.kind == GPU_CALL_WAIT_FOR_ALL &&
             (int32_t)(current.correlation - last_launch) > 0)
        gpu_state->unfinished = (struct gpu_launch){0};
    gpu_unlock();
}

void gpu_add_device(uint32_t device, const unsigned char uuid[16], const char *name)
{
    char bytes[sizeof devices[0]->uuid];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_put(&text, "GPU");
    for (int i = 0; i < 16; i++) {
        safe_put(&text, i == 0 || i == 4 || i == 6 || i == 8 || i == 10 ? "-" : "");
        safe_put_digits(&text, uuid[i], 16, 2);
    }
    gpu_lock();
    if (device < DEVICES && (devices[device] = gpu_device_find(bytes, name)))
        devices[device]->flags |= GPU_VISIBLE;
    gpu_unlock();
}

static void note_unfinished(const struct gpu_event *event, uint32_t site)
{
    bool is_older = !oldest_unfinished || (int32_t)(event->correlation - oldest_unfinished) < 0;
    gpu_state->untimed++;
    if (event->kind != GPU_KERNEL || !is_older)
        return;
    oldest_unfinished = 1ULL << 32 | event->correlation;
    gpu_state->unfinished = (struct gpu_launch){site, gpu_text(event->kernel), true};
}

static void note_finished(const struct gpu_event *event, uint32_t site)
{
    struct gpu_work_record *work = gpu_work_find(site, event->kind, gpu_text(event->kernel));
    uint64_t ns = event->end_ns - event->start_ns;
    if (work) {
        work->count++;
        work->ns += ns;
        work->bytes += event->bytes;
    }
    gpu_state->untimed += !work;
    if (event->device < DEVICES && devices[event->device])
        devices[event->device]->work_ns += ns;
    if (event->correlation == last_launch && !oldest_unfinished)
        gpu_state->unfinished = (struct gpu_launch){0};
}

void gpu_add_event(const struct gpu_event *event)
{
    if (!recorder_segment)
        return;
    gpu_lock();
    struct recent_call call = recent[event->correlation % RECENT_CALLS];
    uint32_t site = call.correlation == event->correlation ? call.site : 0;
    if (event->start_ns && event->end_ns >= event->start_ns)
        note_finished(event, site);
    else
        note_unfinished(event, site);
    gpu_unlock();
}

/* When the call that has lasted longest began, or 0. */
static uint64_t longest_call(void)
{
    uint64_t entered = 0;
    const struct gpu_thread_record *all = SEGMENT_RECORDS(recorder_segment, gpu_thread);
    for (uint32_t i = 0; i < segment_count(recorder_segment, TABLE_gpu_thread); i++)
        if (all[i].site && (!entered || all[i].entered < entered))
            entered = all[i].entered;
    return entered;
}

/* Asking which kernels are unfinished loses their times, so it is done only if that is not known.
 */
void gpu_poll_calls(void (*flush)(bool even_unfinished))
{
    static uint64_t watched;
    static unsigned polls;
    uint64_t entered = longest_call();
    polls = entered && entered == watched ? polls + 1 : 0;
    watched = entered;
    gpu_lock();
    bool ask =
        polls == STUCK_POLLS && gpu_state->unfinished.site && !gpu_state->unfinished.is_certain;
    oldest_unfinished = 0;
    gpu_unlock();
    flush(ask);
}
