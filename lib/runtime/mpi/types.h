/* types.h: each thread's cache of what datatypes hold. */
#ifndef RANKWISE_RUNTIME_MPI_TYPES_H
#define RANKWISE_RUNTIME_MPI_TYPES_H

#include "runtime/mpi/call.h"

#pragma GCC visibility push(hidden)

/* TYPE must be valid. */
void types_learn(struct known_type *known, mpi_handle type);
bool types_learn_if_valid(struct known_type *known, mpi_handle type);

INLINE struct known_type *types_slot(struct mpi_thread *c, mpi_handle type)
{
    return &c->types[((uint32_t)type * 0x9e3779b1U >> 24) % KNOWN_TYPES];
}

INLINE bool types_is_current(const struct known_type *known, mpi_handle type)
{
    return known->handle == type && known->era == mpi_state.setting.era;
}

/* For use before the call, when asking MPI about a bad handle would raise the error too soon. NULL
 * unless TYPE is surely valid. The result lasts until the next type is looked up. */
INLINE const struct known_type *types_find(struct mpi_thread *c, mpi_handle type)
{
    struct known_type *known = types_slot(c, type);
    return LIKELY(types_is_current(known, type)) || types_learn_if_valid(known, type) ? known
                                                                                      : NULL;
}

/* The record of a datatype with that id, or NULL for 0. */
static inline const struct datatype_record *types_record(uint32_t id)
{
    return id ? SEGMENT_RECORDS(recorder_segment, datatype) + id - 1 : NULL;
}

/* Some elements of one type, as they lie in memory. */
struct span {
    int64_t offset; /* of the lowest byte, from the buffer's address */
    uint64_t length, bytes;
    uint64_t type_site;
    uint32_t datatype;
    bool has_gaps;
};

struct span types_span(const struct known_type *type, int64_t count);

#pragma GCC visibility pop

#endif
