/* sites.h: each thread's cache of the places that it calls MPI from. */
#ifndef RANKWISE_RUNTIME_MPI_SITES_H
#define RANKWISE_RUNTIME_MPI_SITES_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

void *entry_resolve(struct entry *entry);

static inline void *entry_next(struct entry *entry)
{
    return LIKELY(entry->next) ? entry->next : entry_resolve(entry);
}

/* Where a search starts. */
static inline uint32_t site_slot(const void *address)
{
    return (uint32_t)(uintptr_t)address * 0x9e3779b1U >> (32 - SITE_BITS);
}

/* The site of the call to ENTRY that returns to ADDRESS. Never NULL. */
struct site *sites_find(struct mpi_thread *c, struct entry *entry, const void *address);

#pragma GCC visibility pop

#endif
