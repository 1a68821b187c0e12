/* What every part of the runtime reads. Signal-safe. */
#include "runtime/core/core.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

struct segment *recorder_segment;
struct recorder_thread *recorder_threads;
struct core_part core_parts[MOST_PARTS];
pid_t core_pid;
RECORDER_TLS struct recorder_thread *recorder_self;
RECORDER_TLS int recorder_inside;
RECORDER_TLS int recorder_library_depth;
RECORDER_TLS bool recorder_in_helper;

bool recorder_is_this_process(void)
{
    const struct segment *segment = recorder_segment;
    return segment && core_pid == getpid();
}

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

void *recorder_state(const struct recorder_thread *thread, const struct recorder_part *part)
{
    size_t offset = core_parts[part - PARTS].state_offset;
    return thread && offset ? (char *)thread + offset : NULL;
}

void recorder_tick(const ucontext_t *context)
{
    CALL_PARTS(tick, context);
}

void recorder_watch(struct recorder_thread *thread)
{
    CALL_PARTS(watch, thread);
}
