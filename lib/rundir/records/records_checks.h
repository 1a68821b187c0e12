/* records_checks.h: what the checks of MPI's use compare. The rules are in records.h.
 * `call` and `site` are as in records_mpi.h, and so are peers and tags. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_CHECKS_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_CHECKS_H

#include <stdint.h>

enum checks_flag {
    CHECKS_STRICT = 1 << 0,             /* it ran with --check-mpi */
    CHECKS_MESSAGES_UNSURE = 1 << 1,    /* its counts of messages may be off, as by a cancel */
    CHECKS_REQUESTS_UNSURE = 1 << 2,    /* a request may have been completed unseen */
    CHECKS_COLLECTIVES_UNSURE = 1 << 3, /* a collective may have been made unseen */
    CHECKS_UNORDERED = 1 << 4,      /* threads, or a cancelled send, leave its events in doubt */
    CHECKS_EVENTS_CUT = 1 << 5,     /* its events end before the rank did */
    CHECKS_PENDING_FULL = 1 << 6,   /* some pending buffers or windows were not followed */
    CHECKS_UNLOGGED_ORDER = 1 << 7, /* MPI_Win_post or shared memory may order the ranks */
};

/* Present if the rank's use of MPI was checked. */
struct checks_record {
    uint32_t flags, padding;
    uint64_t at_once_unplaced; /* see origin_record */
};

enum handle_kind {
    HANDLE_REQUEST,    /* and any send */
    HANDLE_PERSISTENT, /* stored as HANDLE_REQUEST */
    HANDLE_COMM,
    HANDLE_WINDOW,
    HANDLE_FILE,
    HANDLE_TYPE,
    HANDLE_GROUP,
    HANDLE_OP,
    HANDLE_INFO,
    HANDLE_KINDS
};

/* A site that makes handles or sends messages. */
struct origin_record {
    uint64_t site;
    uint16_t call, kind;
    uint32_t padding;
    uint64_t live; /* handles that are not yet completed or freed */
    /* MPI gives one handle to all requests that finish at once. These are those that no wait is
     * known to have had; the rank's `at_once_unplaced` waits had some of them. */
    uint64_t at_once;
    uint64_t peers, tags; /* of its sends, as checks_bit has them */
};

static inline uint64_t checks_bit(int32_t number)
{
    return 1ULL << ((uint32_t)number % 64);
}

/* X(name in abi.h, name) for MPI's operators. Their ids, from 1, are stored. */
// clang-format off
#define MPI_OPERATORS(X)                                                                           \
    X(sum, SUM) X(max, MAX) X(min, MIN) X(prod, PROD) X(land, LAND) X(band, BAND) X(lor, LOR)      \
    X(bor, BOR) X(lxor, LXOR) X(bxor, BXOR) X(minloc, MINLOC) X(maxloc, MAXLOC)
// clang-format on

enum mpi_operator {
    OPERATOR_NONE,
#define X(name, NAME) OPERATOR_##NAME,
    MPI_OPERATORS(X)
#undef X
        OPERATOR_USER
};

enum { SIZE_VARIES = -1, SIZE_UNKNOWN = -2 };

/* One collective, in the terms that all its members must agree on. */
struct collective_call {
    uint64_t instance; /* from the communicator's identity and the call's sequence number */
    int64_t bytes;     /* of one rank's block */
    int32_t root;      /* or PEER_NONE */
    uint16_t call;
    uint8_t op, basic; /* `basic` is the first of its types, from mpi_types.h; only if strict */
    uint32_t counts;   /* a hash of the counts, where all members have to give the same ones */
    uint32_t types;    /* a hash of the type signature; 0 if it is not known or matches any */
};

enum collective_flag { COLLECTIVE_UNSIZED = 1, COLLECTIVE_UNTYPED = 2 };

/* The collectives at one site, on all communicators that have one set of members. Two ranks with
 * equal `instances` speak of the same calls, so their other sums must be equal too. */
struct collective_record {
    uint64_t site, members; /* with no site it only says that the rank is a member */
    int32_t size;
    uint32_t flags;
    uint64_t calls, order; /* `order` ranks the latest call among all the rank's */
    uint64_t instances, arguments, types;
    uint64_t balance; /* blocks sent less blocks received; it adds up to 0 over all members */
    uint64_t seal;    /* collective_seal, unless the record was saved half written */
    struct collective_call first, latest;
};

static inline uint64_t collective_seal(const struct collective_record *record)
{
    return record->calls + record->instances + record->arguments + record->types + record->balance +
           record->latest.instance + (uint64_t)record->latest.bytes + (uint32_t)record->latest.root;
}

/* What a call adds to `arguments`. */
static inline uint64_t collective_term(const struct collective_call *call)
{
    uint64_t small = (uint64_t)(uint32_t)call->root << 32 | (uint32_t)call->call << 8 | call->op;
    uint64_t mixed = ((uint64_t)call->bytes + call->counts) * 0x9e3779b97f4a7c15U + small;
    return (mixed ^ mixed >> 29) * (call->instance | 1);
}

/* What a rank can tell by itself. `other` is the second call involved. */
enum misuse_kind {
    MISUSE_NAN = 1, /* size: which call of the site; other_size: its instance */
    MISUSE_INFINITY,
    MISUSE_TRUNCATED,       /* a receive of `size` bytes; other_size: how many it may have been */
    MISUSE_FAULT_IN_BUFFER, /* size: the buffer's; `other` was in progress */
    MISUSE_OWN_SIZES,       /* the rank's block to itself: `size` sent, `other_size` received */
    MISUSE_OWN_TYPES,       /* likewise, with the two basic types */
    MISUSE_OVERLAP,         /* `other` was pending, or is the same call */
    MISUSE_SELF_OVERLAP,    /* a receive's type has overlapping parts */
    MISUSE_CHANGED,         /* before `other` completed it */
    MISUSE_FREED,           /* other_size: the callpath that freed it, or 0 */
    MISUSE_OUT_OF_SCOPE,
    MISUSE_PAST_BLOCK, /* it needs `size` bytes, and the heap block has `other_size` */
    MISUSE_NO_MEMORY,  /* its buffer of `size` bytes is not mapped */
    MISUSE_NO_EPOCH,
    MISUSE_OPEN_EPOCH, /* not completed when `other` needed it to be */
    MISUSE_FREED_RECEIVE,
    MISUSE_WRITTEN,      /* a buffer that MPI was to fill; `other` was in progress */
    MISUSE_FREED_AT_END, /* as MISUSE_FREED, of a window that the next call frees */
    MISUSE_KINDS
};

/* The first time that one mistake was made at one pair of sites. */
struct misuse_record {
    uint64_t site, other_site;
    uint16_t kind, call, other_call, padding;
    int32_t peer, tag;
    uint64_t size, other_size;
    uint64_t ticks;
};

/* The rest is written only with --check-mpi. */

enum { TYPE_RUNS = 12, TYPE_BLOCKS = 8 };

/* Elements of one basic type, from mpi_types.h. */
struct type_run {
    uint8_t basic, size;
    uint16_t padding;
    uint32_t count;
};

/* A datatype. Its signature is `runs` over and over, or only begins with them if it is cut. */
struct datatype_record {
    uint16_t run_count, block_count;
    uint32_t is_cut;
    struct type_run runs[TYPE_RUNS];
    /* Where its first elements lie, as far as that is known. */
    struct type_block {
        int64_t offset;
        struct type_run run;
    } blocks[TYPE_BLOCKS];
};

enum logged_kind {
    LOGGED_SEND = 1,
    LOGGED_RECEIVE,
    LOGGED_COMPLETION, /* of the event whose id is `detail` */
    LOGGED_COLLECTIVE, /* `comm` is its instance */
    LOGGED_WINDOW,     /* made with `bytes`, and a unit of `detail` */
    LOGGED_ACCESS, /* one-sided: `bytes` from `offset` bytes past `place` units, in epoch `detail`
                    */
};

enum logged_flag {
    LOGGED_BLOCKS = 1 << 0,   /* the call does not return before it is complete */
    LOGGED_BUFFERED = 1 << 1, /* a send that never waits for its receive */
    LOGGED_ANY_SOURCE = 1 << 2,
    LOGGED_ANY_TAG = 1 << 3,
    LOGGED_BY_CHANCE = 1 << 4, /* with other timing, the program may have done something else */
    LOGGED_CANCELLED = 1 << 5,
    LOGGED_WRITES = 1 << 6,
    LOGGED_ATOMIC = 1 << 7,
    LOGGED_HAS_GAPS = 1 << 8,
    LOGGED_IN_FENCE = 1 << 9,     /* its epoch is that of all ranks, and not of this one alone */
    LOGGED_ARRIVED = 1 << 10,     /* a receive that has completed */
    LOGGED_SHARED_LOCK = 1 << 11, /* an access under one, by a rank that holds no exclusive lock */
    LOGGED_OWN_BUFFER = 1 << 12,  /* an access's buffer, which lies in the rank's own window */
};

/* The start of a rank's communication, in order. A receive gets its real source and tag when it
 * completes. */
struct logged_record {
    uint64_t site, comm; /* its identity */
    uint64_t bytes;
    int64_t place;
    int32_t peer, tag;
    uint32_t detail, datatype;
    uint16_t kind, call, flags, padding;
    int64_t offset;
};

/* The messages of the whole run that are alike in all of this. */
struct channel_record {
    uint64_t site, comm;
    int32_t peer, tag;
    uint32_t datatype;
    uint16_t call, receives;
    uint64_t bytes; /* the least */
};

enum buffer_place { BUFFER_STATIC = 1, BUFFER_ON_STACK, BUFFER_POINTED_TO };

/* A buffer that debug information may describe. */
struct buffer_record {
    uint64_t site;
    uint64_t code; /* in the function whose frame holds the buffer, or a pointer to it */
    /* Of a static one, the address in the site's module. Otherwise that less the frame's canonical
     * address, and less its stack pointer. */
    int64_t address, from_sp;
    uint64_t bytes; /* up to the end of the last element */
    uint32_t datatype;
    uint16_t call, place;
    uint64_t type_site; /* that made its datatype, or 0 */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(misuse, KIND_FROM_NAME, 512)
RECORDED_TABLE(logged, KIND_FROM_NAME, 65536)
RECORDED_TABLE(channel, KIND_FROM_NAME, 16384)
RECORDED_TABLE(buffer, KIND_FROM_NAME, 8192)
RECORDED_TABLE(datatype, KIND_FROM_NAME, 2048)
RECORDED_TABLE(collective, KIND_FROM_NAME, 8192)
RECORDED_TABLE(origin, KIND_FROM_NAME, 8192)
RECORDED_TABLE(checks, KIND_FROM_NAME, 1)
#endif
