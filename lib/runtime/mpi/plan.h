/* plan.h: what a hot site's calls have in common, looked up once. steady.h uses it. */
#ifndef RANKWISE_RUNTIME_MPI_PLAN_H
#define RANKWISE_RUNTIME_MPI_PLAN_H

#include "runtime/mpi/call.h"

#pragma GCC visibility push(hidden)

INLINE uint8_t *plan_id_for(struct mpi_thread *c, const void *address)
{
    return &c->plan_ids[site_slot(address) % PLAN_SLOTS];
}

/* The plan for the call to ENTRY that returns to ADDRESS, or NULL if none holds now. */
INLINE struct plan *plan_find(struct mpi_thread *c, const struct entry *entry, const void *address)
{
    struct plan *plan = &c->plans[*plan_id_for(c, address)];
    __asm__("" : "+r"(plan)); /* or gcc works the address out for each field */
    return LIKELY(plan->address == address && plan->entry == entry &&
                  plan->setting.both == mpi_state.setting.both && plan->zone == c->thread->zone)
               ? plan
               : NULL;
}

/* The call in progress, from ADDRESS, has succeeded with these arguments, each 0 if it has none. */
void plan_make(struct mpi_thread *c, const void *address, mpi_handle comm, mpi_handle type,
               mpi_handle op);

struct mpi_record *plan_find_record(struct mpi_thread *c, struct plan *plan, unsigned size_class);

INLINE struct mpi_record *plan_record(struct mpi_thread *c, struct plan *plan, uint64_t size)
{
    struct mpi_record *record = plan->records[size_class(size)];
    return LIKELY(record) ? record : plan_find_record(c, plan, size_class(size));
}

#pragma GCC visibility pop

#endif
