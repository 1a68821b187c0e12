/* contents.h: with --check-mpi, whether the program writes to a buffer that MPI has been lent.
 * The kernel does the reading, since the buffer may be a GPU's, or gone. These keep errno. */
#ifndef RANKWISE_RUNTIME_MPI_CONTENTS_H
#define RANKWISE_RUNTIME_MPI_CONTENTS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* A checksum of the bytes from LOW to HIGH, or of some pieces if they are many. 0 if they cannot be
 * read. One thread at a time. */
uint64_t contents_sum(uintptr_t low, uintptr_t high);

enum { WATCHED_BYTES = 128 };

/* Both ends of a buffer that MPI is to fill. MPI gives each byte one new value, at a time of its
 * choosing. So a byte that changes twice was also written by the program. */
struct watch {
    uintptr_t low, high; /* equal while nothing is watched */
    uint32_t looks;
    uint8_t seen[WATCHED_BYTES];
    bool has_changed[WATCHED_BYTES];
};

static inline bool watch_is_on(const struct watch *watch)
{
    return watch->low != watch->high;
}

static inline void watch_end(struct watch *watch)
{
    watch->high = watch->low;
}

void watch_begin(struct watch *watch, uintptr_t low, uintptr_t high);
/* True if a byte has now changed twice, which ends the watch. */
bool watch_look(struct watch *watch);

#pragma GCC visibility pop

#endif
