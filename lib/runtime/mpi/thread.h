/* thread.h: each thread's state. Calls made inside another are not recorded, so this is also the
 * state of its call in progress. It is named `c` everywhere. */
#ifndef RANKWISE_RUNTIME_MPI_THREAD_H
#define RANKWISE_RUNTIME_MPI_THREAD_H

#include "rundir/records/mpi_parameters.h"
#include "runtime/core/in_call.h"
#include "runtime/mpi/contents.h"
#include "runtime/mpi/host.h"
#include "runtime/mpi/pace.h"

#pragma GCC visibility push(hidden)

#define INLINE static inline __attribute__((always_inline))

/* For the few globals that every call reads, so that they share a page. */
#define MPI_HOT __attribute__((section(".data.mpi_hot")))

/* One symbol that we define. */
struct entry {
    void *next; /* the definition that it hides */
    enum mpi_call call;
    enum { AHEAD_UNTRIED, AHEAD_NOTHING, AHEAD_WRAPPED } ahead; /* of a PMPI_ one's MPI_ twin */
    char name[]; /* not a pointer, which every process would have to relocate */
};

/* Where the program called from. Take it in the function that the program called. */
struct caller {
    const void *address, *frame;
};
#define CALLER ((struct caller){__builtin_return_address(0), __builtin_dwarf_cfa()})

/* A place in the program that calls one entry. */
struct site {
    const void *address;
    const struct entry *entry;
    void *next;
    uint64_t code;
    struct origin_record *origin;         /* the latest that it used; may be NULL */
    struct collective_record *collective; /* likewise */
    struct pace pace;
    uint32_t strict_calls;
    uint8_t plan_id, unplanned_calls;
};

struct known_type {
    mpi_handle handle;
    uint64_t size;
    uint32_t era;
    uint8_t reals, real_size; /* in one element of a predefined type */
    int64_t extent, true_lower, true_extent;
    uint64_t made_at;  /* a site, or 0 */
    uint32_t datatype; /* the id of its record, with --check-mpi */
};

/* What is compared, as one word, to tell that a plan still holds. */
union setting {
    uint64_t both;
    struct {
        uint32_t region;
        uint32_t era; /* see call_new_era */
    };
};

enum { SIZE_CLASSES = 65 };

/* See plan.h. The fields are in the order of use, to fill few cache lines. */
struct plan {
    const void *address;
    const struct entry *entry;
    union setting setting;
    const struct zone_record *zone;
    void *next;
    struct site *site;
    struct comm *comm;
    uint32_t zone_id, region;
    struct operation operation;
    mpi_handle comm_handle;
    const struct group *peers;
    struct origin_record *origin;
    mpi_handle op_handle;
    struct known_type type;
    uint8_t op;
    struct pace pace;
    struct mpi_record *records[SIZE_CLASSES]; /* NULL until used */
} __attribute__((aligned(64)));

/* A cached lookup of an mpi_record. */
struct recent_record {
    uint64_t site;
    uint64_t key; /* its size class, zone, region and call */
    struct mpi_record *record;
} __attribute__((aligned(32)));

enum { SITE_BITS = 11, SITES = 1 << SITE_BITS };
enum { PLAN_SLOTS = 1024, PLANS = 128 };
enum { RECENT_BITS = 10, KNOWN_TYPES = 32, RECORD_SLOTS = 1 << 16 };

enum { PAGE_BITS = 12, READABLE_PAGES = 64, CHECKED_WRITES = 64, MOST_USES = 2, MOST_CLOSING = 4 };

/* The memory that a call reads or writes. */
struct buffer_use {
    uintptr_t low, high;
    bool writes, has_gaps;
};

struct mpi_thread {
    struct mpi_in_call in;
    struct recorder_thread *thread;
    bool traced; /* its calls go to the timeline, or to an open window */
    bool is_untimed;
    bool found_nothing;  /* as a test or probe may */
    int root;            /* as the program gave it */
    uint64_t window_due; /* see windows.h */

    /* The call in progress. */
    struct site *site;
    struct comm *comm;
    uint64_t ended;
    uintptr_t buffer; /* of a send or receive, if it has `room` bytes */
    uint64_t room;
    const struct group *sources;
    struct peer_record **peers;           /* by world rank; here since each message needs it */
    uintptr_t arguments[MOST_PARAMETERS]; /* for arguments.c; an int may have junk above it */
    uint64_t sent, received, size;        /* bytes; `size` is a buffer's, which may not be filled */
    struct operation sending;             /* half of an MPI_Sendrecv */
    struct status_space status;

    /* Set by a Fortran or PMPI_ entry point, for the C wrapper that it leads to. */
    struct handover {
        enum mpi_call call;
        struct caller caller;
        struct entry *through;
        const int32_t *requests; /* Fortran's own variables, if the call has any */
    } handover;
    const int32_t *fortran_requests; /* those of the call in progress, if it was handed over */

    /* The requests of a wait or test; see claim.h. */
    struct claim {
        const struct mpi_handles *handles;
        struct claimed {
            mpi_handle handle; /* as it was before the call */
            struct request *request;
        } * items;
        const struct mpi_status *given_statuses; /* one for each, or NULL */
        struct mpi_status *statuses;
        size_t room;
        int count;
        bool any_active;
        uint64_t stamp;
    } claim;

    struct {
        mpi_handle handle;
        struct operation probe;
        const struct group *sources;
    } matched;

    uint64_t checked_writes[CHECKED_WRITES];
    uintptr_t readable_pages[READABLE_PAGES]; /* each number inverted, so that 0 is none */

    uint32_t plans_made;
    uint8_t plan_ids[PLAN_SLOTS]; /* by a hash of their address */
    struct plan plans[PLANS];
    struct known_type types[KNOWN_TYPES];

    /* With --check-mpi: the call in progress, for pending.c, and what earlier ones did. */
    struct strict_call {
        const struct mpi_handles *request; /* that it made */
        bool is_thorough;                  /* it gets the checks that cost most */
        uint8_t use_count, closing_count;
        struct buffer_use uses[MOST_USES];
        struct logged_record events[2]; /* a send or a collective, and a receive */
        struct watch watch;
        /* One-sided calls that it completes, to be looked at once more. */
        struct closing {
            struct operation made;
            struct watch watch;
        } closing[MOST_CLOSING];
    } strict;
    uint32_t strict_completions;
    bool has_probed, has_cancelled;

    struct recent_record recent[1 << RECENT_BITS];
    struct site sites[SITES];
    uint64_t unloadable_sites[SITES / 64]; /* a bit for each that dlclose may remove */
    uint16_t record_ids[RECORD_SLOTS];     /* open-addressed */
};

/* Count a loss as the table's own overflow would be counted, so that the profile mentions it. */
static inline void table_overflowed(enum table table)
{
    segment_add(recorder_segment, table, UINT32_MAX);
}

#pragma GCC visibility pop

#endif
