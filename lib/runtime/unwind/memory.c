#include "runtime/unwind/memory.h"

#include "runtime/core/recorder.h"
#include "runtime/core/signals.h"
#include "runtime/core/valgrind.h"

#include <errno.h>
#include <linux/futex.h>
#include <setjmp.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { SMALLEST_PAGE = 4096 };

static RECORDER_TLS sigjmp_buf *way_out;

/* A requeue of no waiters does nothing but compare, and no sandbox forbids a futex. */
bool memory_holds(const uint32_t *word, uint32_t value)
{
    static uint32_t nowhere;
    valgrind_look_away(true);
    long result = syscall(SYS_futex, word, FUTEX_CMP_REQUEUE_PRIVATE, 0, 0L, &nowhere, value);
    valgrind_look_away(false);
    return result == 0;
}

bool memory_is_readable(uintptr_t address, size_t size)
{
    if (address + size < address)
        return false;
    for (uintptr_t at = address & ~(uintptr_t)3; at < address + size;
         at = (at | (SMALLEST_PAGE - 1)) + 1)
        if (!memory_holds((const uint32_t *)at, 0) && errno != EAGAIN)
            return false;
    return true;
}

bool memory_check_page(struct memory_reader *reader, uintptr_t address)
{
    uintptr_t page = address & -(uintptr_t)SMALLEST_PAGE;
    if (!range_has(reader->checked, address) && !memory_is_readable(address, 1))
        return false;
    reader->checked = (struct range){page, page + SMALLEST_PAGE};
    return true;
}

bool memory_guard(void (*work)(void *), void *argument)
{
    sigjmp_buf here, *outer = way_out;
    volatile bool finished = false;
    valgrind_look_away(true);
    if (sigsetjmp(here, 0) == 0) {
        way_out = &here;
        work(argument);
        finished = true;
    }
    way_out = outer;
    valgrind_look_away(false);
    return finished;
}

void memory_abandon_work(const sigset_t *mask)
{
    if (!way_out)
        return;
    signals_mask(SIG_SETMASK, mask, NULL);
    siglongjmp(*way_out, 1);
}
