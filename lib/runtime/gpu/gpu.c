/* Recording GPUs, with RANKWISE_GPU=1. One thread reads NVML and collects CUPTI's events, so that a
 * rank that is killed loses little. */
#include "runtime/gpu/gpu.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/core/signals.h"

#include <fenv.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { POLL_MS = 500, EXIT_TIMEOUT_MS = 5000 };

static void (*flush_events)(bool even_unfinished);
static bool polling; /* held while NVML or CUPTI is called, and for good once the program exits */
static bool stopped;

static void sleep_ms(int64_t ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000}, NULL);
}

static bool take_turn(void)
{
    return !__atomic_exchange_n(&polling, true, __ATOMIC_ACQUIRE);
}

/* Each library is loaded before this is registered, so it runs before they are torn down. */
static void stop_polling(void)
{
    for (int waited_ms = 0; recorder_is_this_process() && !stopped && waited_ms < EXIT_TIMEOUT_MS;
         waited_ms++)
        if (!(stopped = take_turn()))
            sleep_ms(1);
}

static void flush_at_exit(void)
{
    stop_polling();
    /* A signal handler may exit from under CUDA's locks. */
    if (stopped && recorder_is_this_process() && !gpu_is_in_call())
        flush_events(true);
}

static void *poll_gpus(void *unused)
{
    recorder_inside++;
    fedisableexcept(FE_ALL_EXCEPT);
    int64_t period_ms = safe_number(getenv("RANKWISE_GPU_POLL_MS"));
    for (bool first = true; take_turn(); first = false) {
        if (first) {
            atexit(stop_polling); /* for a program that ends while NVML starts */
            gpu_devices_open();
            atexit(stop_polling);
        }
        gpu_devices_read();
        __typeof__(flush_events) flush = __atomic_load_n(&flush_events, __ATOMIC_ACQUIRE);
        if (flush)
            gpu_poll_calls(flush);
        __atomic_store_n(&polling, false, __ATOMIC_RELEASE);
        sleep_ms(period_ms > 0 ? period_ms : POLL_MS);
    }
    return unused;
}

/* The program's signals are for its own threads, and a new thread inherits this mask. */
static void block_signals(sigset_t *old)
{
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGSEGV);
    sigdelset(&all, SIGBUS);
    signals_mask(SIG_BLOCK, &all, old);
}

static void start(void)
{
    if (safe_number(getenv("RANKWISE_GPU")) <= 0 || !gpu_sites_start() || !gpu_calls_start() ||
        !(gpu_state = SEGMENT_ADD(recorder_segment, gpu_state)))
        return;
    sigset_t mask;
    pthread_t thread;
    block_signals(&mask);
    recorder_inside++;
    pthread_create(&thread, NULL, poll_gpus, NULL);
    recorder_inside--;
    signals_mask(SIG_SETMASK, &mask, NULL);
}

static void attach(bool (*start_cupti)(void), void (*flush)(bool even_unfinished))
{
    sigset_t mask;
    block_signals(&mask);
    recorder_library_depth++;
    bool started = start_cupti();
    recorder_library_depth--;
    signals_mask(SIG_SETMASK, &mask, NULL);
    if (!started)
        return;
    bool blocking = safe_number(getenv("CUDA_LAUNCH_BLOCKING")) == 1;
    gpu_state->flags |= GPU_ATTACHED | (blocking ? GPU_BLOCKING : 0);
    recorder_keep();
    __atomic_store_n(&flush_events, flush, __ATOMIC_RELEASE);
    atexit(flush_at_exit);
}

static void fail(const char *why)
{
    gpu_state->flags |= GPU_CUPTI_FAILED;
    recorder_warn("kernels are not recorded", why);
}

static void count_lost(uint64_t events)
{
    gpu_lock();
    gpu_state->untimed += events;
    gpu_unlock();
}

RECORDER_EXPORT gpu_hooks_function rankwise_gpu_hooks;

const struct gpu_hooks *rankwise_gpu_hooks(const char *release)
{
    static const struct gpu_hooks hooks = {attach,         fail,          gpu_enter, gpu_leave,
                                           gpu_add_device, gpu_add_event, count_lost};
    gpu_hooks_function *next = PASS_ON(rankwise_gpu_hooks);
    if (next)
        return next(release);
    bool records = recorder_start(START_FOR_API) && gpu_state;
    return records && strcmp(release, RANKWISE_VERSION) == 0 ? &hooks : NULL;
}

RECORDER_PART(gpu) = {.name = "gpu", .start = start};
