/* loans.h: with --check-mpi, the buffers that MPI has been lent, and what the program does to them
 * meanwhile. The list is used only between loans_lock and loans_unlock. */
#ifndef RANKWISE_RUNTIME_MPI_LOANS_H
#define RANKWISE_RUNTIME_MPI_LOANS_H

#include "runtime/mpi/misuse.h"

#pragma GCC visibility push(hidden)

/* What one call has left pending. */
struct loan {
    struct buffer_use uses[MOST_USES];
    uint8_t use_count;
    bool has_request, is_persistent, is_active;
    bool is_lent; /* the program has to leave its buffers alone */
    bool is_watched;
    bool is_window; /* they are a window's memory, which the program may use but not free */
    mpi_handle handle;
    const void *address; /* of the request's variable */
    uint32_t window;     /* a comm's id */
    const struct recorder_thread *thread;
    uint64_t checksum; /* of what it only reads; 0 if there is none */
    struct operation made;
    const struct group *sources;
    struct logged_record events[2]; /* a send or a collective, and a receive */
    uint32_t event_ids[2];
};

/* Once MPI has started. */
void loans_start(void);
void loans_lock(void);
void loans_unlock(void);

/* Positions go from the oldest loan, at 0, up to loan_count. */
extern uint32_t loan_count;
struct loan *loan_at(uint32_t position);
struct loan *loans_add(void); /* NULL if the list is full */
void loans_remove(uint32_t position);

bool uses_conflict(struct buffer_use a, struct buffer_use b);
/* Note each lent buffer that USE overlaps, and return whether there is one. */
bool loans_find_overlap(const struct operation *operation, struct buffer_use use);
/* Can a change to this buffer be told from the data's arrival? */
bool loans_can_watch(enum mpi_call call, struct buffer_use use);
/* Note it if the program has written to the buffer of MADE. */
void loans_look(struct mpi_thread *c, struct watch *watch, const struct operation *made);
void loans_begin_call(struct mpi_thread *c);

/* The call in progress takes LOAN's buffers from the program, or gives them back. */
void loan_lend(struct mpi_thread *c, struct loan *loan);
void loan_give_back(struct mpi_thread *c, struct loan *loan);

#pragma GCC visibility pop

#endif
