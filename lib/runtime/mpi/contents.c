#include "runtime/mpi/contents.h"

#include "common/sigsafe/hash.h"
#include "runtime/core/recorder.h"

#include <errno.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

enum { MOST_PIECES = 8, SUMMED_BYTES = 16384 };

/* Copy LOW to HIGH, or if that is more than ROOM, PIECES pieces spread over it from end to end.
 * Returns how many bytes, or 0. */
static size_t read_pieces(void *copy, size_t room, size_t pieces, uintptr_t low, uintptr_t high)
{
    size_t length = high - low;
    struct iovec from[MOST_PIECES], to = {copy, length > room ? room : length};
    pieces = length > room ? pieces : 1;
    size_t each = to.iov_len / pieces;
    for (size_t i = 0; i + 1 < pieces; i++)
        from[i] = (struct iovec){(void *)(low + (length - each) / (pieces - 1) * i), each};
    from[pieces - 1] = (struct iovec){(void *)(high - each), each};
    int saved = errno;
    long copied =
        syscall(SYS_process_vm_readv, recorder_segment->rank.pid, &to, 1, from, pieces, 0);
    errno = saved;
    return copied == (long)to.iov_len ? to.iov_len : 0;
}

uint64_t contents_sum(uintptr_t low, uintptr_t high)
{
    static uint64_t copy[SUMMED_BYTES / sizeof(uint64_t) + 1];
    size_t last = (high - low > SUMMED_BYTES ? SUMMED_BYTES : high - low) / sizeof *copy;
    copy[last] = 0;
    if (!read_pieces(copy, SUMMED_BYTES, MOST_PIECES, low, high))
        return 0;
    uint64_t sum = 0, weighted = 0;
    for (size_t i = 0; i <= last; i++)
        weighted += sum += copy[i] ^ copy[i] >> 32;
    return hash_number(hash_number(0, sum), weighted) | 1;
}

void watch_begin(struct watch *watch, uintptr_t low, uintptr_t high)
{
    *watch = (struct watch){.low = low, .high = high};
    if (!read_pieces(watch->seen, WATCHED_BYTES, 2, low, high))
        watch_end(watch);
}

bool watch_look(struct watch *watch)
{
    if (!watch_is_on(watch))
        return false;
    uint8_t now[WATCHED_BYTES];
    size_t count = read_pieces(now, WATCHED_BYTES, 2, watch->low, watch->high);
    bool is_written = false;
    watch->looks++;
    for (size_t i = 0; i < count; i++)
        if (now[i] != watch->seen[i]) {
            is_written |= watch->has_changed[i];
            watch->has_changed[i] = true;
            watch->seen[i] = now[i];
        }
    if (is_written || !count)
        watch_end(watch);
    return is_written;
}
