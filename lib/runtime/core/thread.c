/* Each thread's state. It is reused, so memory follows the most threads alive at once. */
#include "runtime/core/core.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

RECORDER_TLS struct recorder_thread *recorder_self;
struct recorder_thread *recorder_threads;

static pthread_key_t ending_key;
static RECORDER_TLS bool left_out;

void *recorder_allocate(size_t size)
{
    int saved = errno;
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED)
        madvise(memory, size, MADV_NOHUGEPAGE);
    errno = saved;
    return memory == MAP_FAILED ? NULL : memory;
}

static void end_thread(void *state)
{
    struct recorder_thread *self = state;
    if (!recorder_segment)
        return;
    CALL_PARTS(end_thread, self);
    recorder_self = NULL;
    self->record->tid = 0;
    __atomic_store_n(&self->taken, false, __ATOMIC_RELEASE);
}

int core_prepare_threads(void)
{
    errno = pthread_key_create(&ending_key, end_thread);
    return errno ? -1 : 0;
}

static struct recorder_thread *reuse_state(void)
{
    struct recorder_thread *state = __atomic_load_n(&recorder_threads, __ATOMIC_ACQUIRE);
    while (state && (state->taken || __atomic_exchange_n(&state->taken, true, __ATOMIC_ACQUIRE)))
        state = state->next;
    return state;
}

static struct recorder_thread *create_state(struct segment *segment)
{
    struct thread_record *record = SEGMENT_ADD(segment, thread);
    struct recorder_thread *state = record ? recorder_allocate(sizeof *state) : NULL;
    if (!state)
        return NULL;
    state->record = record;
    state->id = SEGMENT_ID(segment, thread, record);
    state->zone = &state->no_zone;
    state->taken = true;
    state->next = __atomic_load_n(&recorder_threads, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&recorder_threads, &state->next, state, true,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
        continue;
    return state;
}

struct recorder_thread *recorder_attach_thread(void)
{
    struct segment *segment = __atomic_load_n(&recorder_segment, __ATOMIC_ACQUIRE);
    if (!segment || recorder_inside || left_out)
        return NULL;
    int saved = errno;
    recorder_inside++;
    struct recorder_thread *self = reuse_state();
    if (self || (self = create_state(segment))) {
        self->record->tid = (int32_t)syscall(SYS_gettid);
        pthread_setspecific(ending_key, self);
        recorder_self = self;
        CALL_PARTS(begin_thread, self);
    }
    left_out = !self;
    recorder_inside--;
    errno = saved;
    return self;
}
