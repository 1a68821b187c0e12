/* records_mpi.h: MPI's totals, and what a rank is waiting for now. The rules are in records.h.
 * `call` is an id from mpi_calls.h, and `site` a code address (records_stack.h). */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_MPI_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_MPI_H

#include <stdint.h>

/* The finished calls of one thread that share a site, a size class, a zone and a region. Once the
 * table is nearly full, new kinds of call are counted with no site, size class or zone.
 * What a non-blocking receive really got is counted by the wait or test that completed it. */
struct mpi_record {
    uint64_t site;
    uint16_t call, size_class; /* of the bytes sent, or else received, or else of the buffer */
    uint32_t zone, region;     /* the innermost */
    uint32_t thread;
    uint64_t calls, ticks, longest_ticks, bytes_sent, bytes_received;
    uint64_t padding; /* to a cache line, since neighbours belong to other threads */
};

/* An MPI_Pcontrol region. One name under one parent can be several records. A record with no name
 * is not known to be a region, and what is in it belongs to its parent. */
struct region_record {
    uint32_t name, parent;
    uint64_t entries, ticks;
    uint64_t opened; /* when, if it is open now; that time is not in `ticks` yet */
};

/* What one thread sent to one world rank, point to point or one-sided. */
struct peer_record {
    int32_t rank;
    uint32_t thread;
    uint64_t messages, bytes;
    /* Point to point only, and also while counting is paused; both wrap around. Comparing two
     * ranks' figures tells how many messages are under way between them. */
    uint32_t sends_begun, receives_finished;
    /* The sums of those messages' tags, and a bit for each tag received, modulo 64. */
    uint32_t sent_tags, received_tags;
    uint64_t received_tag_bits;
    uint64_t largest_bytes, largest_site; /* of a send */
    int32_t largest_tag;
    uint16_t largest_call, padding;
};

/* PEER_UNKNOWN is outside this world, or on a communicator that was not seen being made. */
enum { PEER_NONE = -1, PEER_ANY = -2, PEER_UNKNOWN = -3, TAG_ANY = -1 };

struct operation {
    uint64_t site;
    uint16_t call; /* 0 for none */
    uint16_t flags;
    uint32_t comm;
    int32_t peer, tag; /* in world ranks; a collective's root; the source, for MPI_Sendrecv */
    uint64_t sequence; /* a collective is the communicator's Nth on this rank, from 1 */
};

/* A run of `members` records, in the order of the group's ranks. Empty if they had no room. */
struct member_list {
    uint32_t first, count; /* `first` is an id */
};

/* A communicator, or a window or file, which has collectives of its own. The first is
 * MPI_COMM_WORLD. A freed one, whose last collective says so, stays until its record is reused. */
struct comm_record {
    uint64_t identity;                  /* the same on all its members; 0 for an unused record */
    struct member_list members, remote; /* only an intercommunicator has `remote` ones */
    uint32_t name;                      /* text */
    int32_t size;                       /* of both groups together */
    uint64_t made_at;                   /* a site */
    struct operation last_collective;   /* the latest that this rank began */
};

/* The world ranks first, first + stride, ... */
struct members_record {
    int32_t first, stride, count;
};

/* A request that no wait or test has returned yet. MPI may have completed it all the same, as it
 * does the early ones of an MPI_Waitall. Records are reused; a free or inactive one has no call.
 * A window's lock is here too while it is held: its tag is 1 if it is exclusive, and its peer is
 * PEER_ANY for MPI_Win_lock_all. */
struct request_record {
    struct operation started; /* of a persistent one, the call that made it */
    /* That thread is waiting for it or polling it if `awaited_at` is the low half of its
     * `progress`. */
    uint32_t awaited_by, awaited_at;
    uint64_t buffer, bytes; /* of a send or receive; `bytes` is 0 for any other */
};

enum { RECENT_SENDS = 8 };

/* What one thread is doing in MPI now. It is kept up while counting is paused. */
struct activity_record {
    uint32_t thread;
    uint32_t sends;           /* recent_sends[(sends - 1) % RECENT_SENDS] is the latest */
    struct operation current; /* the call in progress, which no mpi_record counts yet */
    uint64_t entered;
    uint64_t progress;       /* calls finished, leaving out tests and probes that found nothing */
    uint64_t ticks;          /* in all finished calls */
    struct operation polled; /* the latest test or probe that found nothing, until progress */
    uint64_t polling_since, polled_at;
    uint32_t zone, region;  /* those of `current` */
    uint64_t sending_bytes; /* if `current` is a send */
    /* Sends that have returned, non-blocking ones too, and the sending half of an MPI_Sendrecv from
     * its start. Here `sequence` is the peer's `sends_begun`, counting this one. */
    struct operation recent_sends[RECENT_SENDS];
    uint64_t recent_bytes[RECENT_SENDS];
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(activity, 20, 4096)
RECORDED_TABLE(request, 21, 16384)
RECORDED_TABLE(mpi, 22, 32768)
RECORDED_TABLE(peer, 23, 65536)
RECORDED_TABLE(region, 24, 1024)
RECORDED_TABLE(comm, 25, 4096)
RECORDED_TABLE(members, 26, 32768)
#endif
