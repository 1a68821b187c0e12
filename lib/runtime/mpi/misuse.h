/* misuse.h: what all the checks of MPI's use share. RANKWISE_OFF=checks turns them off. */
#ifndef RANKWISE_RUNTIME_MPI_MISUSE_H
#define RANKWISE_RUNTIME_MPI_MISUSE_H

#include "runtime/mpi/thread.h"

#pragma GCC visibility push(hidden)

extern struct checks {
    bool on;     /* once MPI has started */
    bool strict; /* --check-mpi */
    struct checks_record *record;
} checks;

/* Once MPI has started. */
void misuse_start(void);
void misuse_flag(enum checks_flag flags);

/* Keep MISUSE, unless its kind is known at its sites already. Signal-safe. */
void misuse_note(struct misuse_record misuse);

/* A misuse at OPERATION, to be filled in further. */
static inline struct misuse_record misuse_at(enum misuse_kind kind,
                                             const struct operation *operation)
{
    return (struct misuse_record){.kind = kind,
                                  .site = operation->site,
                                  .call = operation->call,
                                  .peer = operation->peer,
                                  .tag = operation->tag};
}

/* Take back what was noted of that kind at SITE. */
void misuse_withdraw(enum misuse_kind kind, uint64_t site);
void misuse_note_sizes(enum misuse_kind kind, const struct operation *operation, uint64_t size,
                       uint64_t other_size);
void misuse_note_pair(enum misuse_kind kind, const struct operation *operation,
                      const struct operation *other);

/* CALL is made inside another, from a callback of the program's, and so is not recorded. */
void misuse_unseen(enum mpi_call outer, enum mpi_call call);

/* A table's records, by a hash of their key. Finding takes no lock. */
struct record_index {
    enum table table;
    uint16_t *ids;
};

/* The record that has the first KEY_SIZE bytes of KEY, which is added with those if need be. NULL
 * if the table is full. */
void *misuse_record_for(struct record_index *index, const void *key, size_t key_size);

struct origin_record *misuse_find_origin(struct mpi_thread *c, enum handle_kind kind);

/* That of the call in progress. Never NULL. */
INLINE struct origin_record *misuse_origin(struct mpi_thread *c, enum handle_kind kind)
{
    struct origin_record *origin = c->site->origin;
    return LIKELY(origin && origin->site == c->in.activity->current.site && origin->kind == kind)
               ? origin
               : misuse_find_origin(c, kind);
}

#pragma GCC visibility pop

#endif
