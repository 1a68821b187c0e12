/* Moving the figures of one file's record to another's. */
#include "runtime/io/files.h"

#define MOVE(field)                                                                                \
    __atomic_fetch_add(&to->field, __atomic_exchange_n(&from->field, 0, __ATOMIC_RELAXED),         \
                       __ATOMIC_RELAXED)

static void move_totals(struct io_totals *to, struct io_totals *from)
{
    MOVE(calls);
    MOVE(bytes);
    MOVE(ticks);
    MOVE(buffered);
    for (int i = 0; i < IO_SIZE_CLASSES; i++)
        MOVE(sizes[i]);
}

static void move_pattern(struct io_pattern *to, struct io_pattern *from)
{
    MOVE(runs);
    MOVE(strides);
    if (from->callpath)
        to->callpath = from->callpath;
}

void file_record_move(struct file_record *to, struct file_record *from)
{
    MOVE(opens);
    MOVE(other_ticks);
    MOVE(in_mpi_ticks);
    MOVE(independent_ticks);
    MOVE(seeks);
    MOVE(syncs);
    MOVE(renames);
    move_totals(&to->read, &from->read);
    move_totals(&to->written, &from->written);
    move_pattern(&to->reading, &from->reading);
    move_pattern(&to->writing, &from->writing);
    if (from->other_callpath)
        to->other_callpath = from->other_callpath;
}
