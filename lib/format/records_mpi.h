/* records_mpi.h: MPI's totals, and what a rank is waiting for now. The rules are in records.h.
 * `call` is an id from mpi_calls.h, and `site` a code address (records_stack.h). */
#ifndef RANKWISE_FORMAT_RECORDS_MPI_H
#define RANKWISE_FORMAT_RECORDS_MPI_H

#include <stdint.h>

/* The finished calls of one thread that share a site, a size class, a zone and a region. */
struct mpi_record {
    uint64_t site;
    uint16_t call, size_class;
    uint32_t zone, region; /* the innermost */
    uint32_t thread;
    uint64_t calls, ticks, longest_ticks, bytes_sent, bytes_received;
};

/* An MPI_Pcontrol region. One name under two parents is two records. */
struct region_record {
    uint32_t name, parent;
    uint64_t entries, ticks;
    uint64_t opened; /* when, if it is open now; that time is not in `ticks` yet */
};

/* What one thread sent to one world rank. */
struct peer_record {
    int32_t rank;
    uint32_t thread;
    uint64_t messages, bytes;
};

enum { PEER_NONE = -1, PEER_ANY = -2, TAG_ANY = -1 };

struct operation {
    uint64_t site;
    uint16_t call; /* 0 for none */
    uint16_t flags;
    uint32_t comm;
    int32_t peer, tag; /* in world ranks; a collective's root; the source, for MPI_Sendrecv */
    uint64_t sequence; /* a collective is the communicator's Nth on this rank, from 1 */
};

struct comm_record {
    uint64_t identity; /* the same on all its members, and found with no communication; 0: free */
    uint32_t first_members, members_count; /* a run of `members` records */
    uint32_t name;                         /* text */
    int32_t size;
    struct operation last_collective; /* the latest that this rank began */
};

/* The world ranks first, first + stride, ... */
struct members_record {
    int32_t first, stride, count;
};

/* A request that is not complete. Records are reused; a free one has no call. */
struct request_record {
    struct operation started;
    uint32_t awaited_by; /* the thread that is waiting for it or polling it, or 0 */
    uint32_t padding;
};

/* What one thread is doing in MPI now. */
struct activity_record {
    uint32_t thread, padding;
    struct operation current; /* the call in progress, which no mpi_record counts yet */
    uint64_t entered;
    uint64_t progress;       /* calls finished, leaving out tests and probes that found nothing */
    uint64_t ticks;          /* in all finished calls */
    struct operation polled; /* the latest test or probe that found nothing, until progress */
    uint64_t polling_since, polled_at;
};

#define MPI_TABLES(X)                                                                              \
    X(activity, 20, 4096)                                                                          \
    X(request, 21, 4096)                                                                           \
    X(mpi, 22, 32768)                                                                              \
    X(peer, 23, 65536)                                                                             \
    X(region, 24, 1024)                                                                            \
    X(comm, 25, 1024)                                                                              \
    X(members, 26, 16384)

#endif
