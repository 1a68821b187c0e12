/* Each thread's state. It is reused, so memory follows the most threads alive at once. */
#include "runtime/core/core.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static pthread_key_t ending_key;
static size_t state_bytes;
static RECORDER_TLS bool left_out;

static void end_thread(void *state)
{
    struct recorder_thread *self = state;
    if (!recorder_segment)
        return;
    CALL_PARTS(end_thread, self);
    core_take_stack_back(self);
    recorder_self = NULL;
    self->record->tid = 0;
    __atomic_store_n(&self->taken, false, __ATOMIC_RELEASE);
}

int core_prepare_threads(size_t state_size)
{
    state_bytes = state_size;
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
    enum { GUARD_SIZE = 64 << 10, STACK_SIZE = 256 << 10 }; /* only touched pages cost memory */
    struct thread_record *record = SEGMENT_ADD(segment, thread);
    char *memory = record ? recorder_allocate(GUARD_SIZE + STACK_SIZE + state_bytes) : NULL;
    if (!memory)
        return NULL;
    mprotect(memory, GUARD_SIZE, PROT_NONE);
    struct recorder_thread *state = (struct recorder_thread *)(memory + GUARD_SIZE + STACK_SIZE);
    state->our_stack = (stack_t){.ss_sp = memory + GUARD_SIZE, .ss_size = STACK_SIZE};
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

struct range core_stack_of(pthread_t thread)
{
    enum { MOST = 64 << 20 }; /* with no limit, the main thread's is said to reach the heap */
    pthread_attr_t attributes;
    void *low;
    size_t size;
    if (pthread_getattr_np(thread, &attributes) != 0)
        return (struct range){0};
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
    uintptr_t high = (uintptr_t)low + size;
    return (struct range){high - (size < MOST ? size : MOST), high};
}

struct recorder_thread *core_attach_thread(const struct range *stack)
{
    struct segment *segment = __atomic_load_n(&recorder_segment, __ATOMIC_ACQUIRE);
    if (!segment || recorder_inside || left_out || recorder_self)
        return recorder_self; /* a signal handler may have set it up already */
    int saved = errno;
    recorder_inside++;
    struct recorder_thread *self = reuse_state();
    if (self || (self = create_state(segment))) {
        self->record->tid = (int32_t)syscall(SYS_gettid);
        pthread_setspecific(ending_key, self);
        self->pthread = pthread_self();
        self->stack = stack ? *stack : core_stack_of(pthread_self());
        core_lend_stack(self);
        recorder_self = self;
        CALL_PARTS(begin_thread, self);
    }
    left_out = !self;
    recorder_inside--;
    errno = saved;
    return self;
}

struct recorder_thread *recorder_attach_thread(void)
{
    return core_attach_thread(NULL);
}
