/* buffers.h: whether a call's buffer is as large as the call says. */
#ifndef RANKWISE_RUNTIME_MPI_BUFFERS_H
#define RANKWISE_RUNTIME_MPI_BUFFERS_H

#include "runtime/mpi/misuse.h"
#include "runtime/mpi/types.h"

#pragma GCC visibility push(hidden)

/* With --check-mpi: the call in progress is about to read or write SPAN at BUFFER, which may be
 * MPI_IN_PLACE. */
void buffers_use(struct mpi_thread *c, const void *buffer, struct span span, bool writes);

bool buffers_check_pages(struct mpi_thread *c, uintptr_t start, size_t size);

/* Can we read these bytes, of which there are less than a page? They may be a GPU's. */
INLINE bool buffers_are_readable(struct mpi_thread *c, const void *buffer, size_t size)
{
    uintptr_t start = (uintptr_t)buffer, page = start >> PAGE_BITS;
    if (page == (start + size - 1) >> PAGE_BITS &&
        c->readable_pages[page % READABLE_PAGES] == ~page)
        return true;
    return range_has(c->thread->stack, start) || buffers_check_pages(c, start, size);
}

void buffers_check_write(struct mpi_thread *c, const void *buffer, const struct known_type *type,
                         int64_t count);

/* Always on: the call will write COUNT of TYPE, which may be NULL. If that overruns a heap block,
 * it explains a later crash. A write that was checked lately is not checked again. */
INLINE void buffers_will_write(struct mpi_thread *c, const void *buffer,
                               const struct known_type *type, int64_t count)
{
    uint64_t key = ((uintptr_t)buffer + ((uint64_t)count << 40)) * 0x9e3779b97f4a7c15U;
    uint64_t *known = &c->checked_writes[key / (UINT64_MAX / CHECKED_WRITES + 1)];
    if (UNLIKELY(*known != key) && type) {
        *known = key;
        buffers_check_write(c, buffer, type, count);
    }
}

/* The same as buffers_use, for a wrapper. */
INLINE void buffer_read(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type)
{
    if (UNLIKELY(checks.strict) && count > 0)
        buffers_use(c, buffer, types_span(types_find(c, type), count), false);
}

INLINE void buffer_written(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type)
{
    if (UNLIKELY(checks.strict) && count > 0)
        buffers_use(c, buffer, types_span(types_find(c, type), count), true);
}

#pragma GCC visibility pop

#endif
