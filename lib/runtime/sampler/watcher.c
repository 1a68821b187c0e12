#include "runtime/sampler/watcher.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/hash.h"
#include "runtime/core/deadline.h"
#include "runtime/core/signals.h"
#include "runtime/heap/heap.h"
#include "runtime/sampler/sampling.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum watcher_duty watcher_duty;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_t watcher;
static pid_t watcher_tid;
static unsigned threads;
static bool running, stopping;

static void wake_all(uint32_t *word)
{
    syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}

/* Returns whether there is time off a core to be placed. */
static bool look_at_threads(void)
{
    bool eventful = false;
    EACH_WATCHED (watched) {
        if (watched_claim(watched)) {
            eventful |= sampling_look(watched);
            watched_release(watched);
        }
        recorder_watch(watched->thread);
    }
    if (watcher_duty == WATCH_PLACES)
        stacks_take_others(0);
    return eventful;
}

static int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* While threads block, looks are as frequent as 0.2% of a core allows. Otherwise they need only
 * catch a wait that would be a visible share of the run. They are irregular, so that they cannot
 * keep step with the program. */
static int64_t choose_pause_ns(int64_t now, bool eventful)
{
    enum { PAUSE_PER_NS_SPENT = 500, CALM_LOOKS_PER_RUN = 16 };
    static int64_t last_cpu_ns, cost_ns;
    if (watcher_duty != WATCH_TIME)
        return 1000LL * MS;
    int64_t cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    cost_ns += last_cpu_ns && cpu_ns > last_cpu_ns ? (cpu_ns - last_cpu_ns - cost_ns) / 8 : 0;
    last_cpu_ns = cpu_ns;
    int64_t pause_ns = clamp(cost_ns * PAUSE_PER_NS_SPENT, 4 * MS, 200 * MS);
    int64_t calm_ns =
        clamp((now - recorder_segment->rank.start.monotonic_ns) / CALM_LOOKS_PER_RUN, 0, 200 * MS);
    pause_ns = eventful || pause_ns > calm_ns ? pause_ns : calm_ns;
    return pause_ns / 2 + (int64_t)(hash_number(0, clock_ticks()) % (uint64_t)pause_ns);
}

static void *watch(void *unused)
{
    (void)unused;
    struct segment *segment = recorder_segment;
    recorder_inside++;
    watcher_tid = (pid_t)syscall(SYS_gettid);
    prctl(PR_SET_NAME, "rankwise");
    /* Otherwise each look at /proc would take a number that the program may be about to claim. */
    if (watcher_duty != WATCH_REQUESTS)
        descriptors_leave();
    int64_t now = clock_ns(CLOCK_MONOTONIC), due_ns = now + choose_pause_ns(now, true);
    for (uint32_t answered = segment->stacks_answered;;) {
        __atomic_store_n(&heap_look_due_ns, due_ns, __ATOMIC_RELAXED);
        struct timespec due = {due_ns / 1000000000, due_ns % 1000000000};
        syscall(SYS_futex, &segment->stacks_asked, FUTEX_WAIT_BITSET, answered, &due, NULL,
                FUTEX_BITSET_MATCH_ANY);
        uint32_t asked = __atomic_load_n(&segment->stacks_asked, __ATOMIC_ACQUIRE);
        if (asked != answered) {
            stacks_take_others(0);
            __atomic_store_n(&segment->stacks_answered, answered = asked, __ATOMIC_RELEASE);
            wake_all(&segment->stacks_answered);
        }
        if (__atomic_load_n(&stopping, __ATOMIC_ACQUIRE))
            return NULL;
        if ((now = clock_ns(CLOCK_MONOTONIC)) >= due_ns)
            due_ns =
                now + choose_pause_ns(now, watcher_duty != WATCH_REQUESTS && look_at_threads());
    }
}

static int add_thread_locals(struct dl_phdr_info *module, size_t size, void *total)
{
    (void)size;
    for (int i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += module->dlpi_phdr[i].p_memsz + module->dlpi_phdr[i].p_align;
    return 0;
}

/* The default would be `ulimit -s`, which may be all that `ulimit -v` leaves. glibc takes the
 * program's thread-local variables out of the stack. */
static size_t stack_size(void)
{
    size_t size = 256 << 10;
    dl_iterate_phdr(add_thread_locals, &size);
    return size;
}

static void start(void)
{
    __typeof__(pthread_create) *create = recorder_past_sanitizer("pthread_create");
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size());
    /* The program's signals are for its own threads. glibc's have to stay open. */
    sigset_t programs, mask;
    sigfillset(&programs);
    sigdelset(&programs, SIGSEGV);
    sigdelset(&programs, SIGBUS);
    signals_mask(SIG_BLOCK, &programs, &mask);
    stopping = false;
    recorder_inside++;
    running = (create ? create : pthread_create)(&watcher, &attributes, watch, NULL) == 0;
    recorder_inside--;
    signals_mask(SIG_SETMASK, &mask, NULL);
    pthread_attr_destroy(&attributes);
}

static void stop(void)
{
    __atomic_store_n(&stopping, true, __ATOMIC_RELEASE);
    __atomic_fetch_add(&recorder_segment->stacks_asked, 1, __ATOMIC_RELEASE);
    wake_all(&recorder_segment->stacks_asked);
    pthread_join(watcher, NULL);
    running = false;
    __atomic_store_n(&heap_look_due_ns, 0, __ATOMIC_RELAXED);
}

void watcher_add_thread(void)
{
    pthread_mutex_lock(&lock);
    if (threads++ == 0 && watcher_duty != WATCH_NOTHING) {
        start();
        if (!running)
            recorder_warn("cannot start a thread, so the time and the stacks of blocked threads "
                          "are not recorded",
                          NULL);
    }
    pthread_mutex_unlock(&lock);
}

void watcher_remove_thread(void)
{
    pthread_mutex_lock(&lock);
    if (--threads == 0 && running)
        stop();
    pthread_mutex_unlock(&lock);
}

/* The kernel counts a thread for a moment after it has been joined. */
static void await_removal(void)
{
    enum { LOOKS = 10000, PAUSE_US = 100 };
    for (int look = 0; look < LOOKS && syscall(SYS_tgkill, getpid(), watcher_tid, 0) == 0; look++)
        usleep(PAUSE_US);
}

bool watcher_pause(void)
{
    /* A child of clone or vfork has our variables, but not the thread. */
    if (recorder_inside || !recorder_is_this_process())
        return false;
    int saved = errno;
    pthread_mutex_lock(&lock);
    bool paused = running && threads == 1;
    if (paused) {
        stop();
        await_removal();
    }
    pthread_mutex_unlock(&lock);
    errno = saved;
    return paused;
}

/* No thread can start after unshare(CLONE_NEWPID), but such a process is about to fork anyway. */
void watcher_resume(void)
{
    int saved = errno;
    pthread_mutex_lock(&lock);
    start();
    pthread_mutex_unlock(&lock);
    errno = saved;
}
