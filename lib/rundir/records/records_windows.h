/* records_windows.h: when a rank was inside MPI's start and end, and its single calls in a few
 * windows of time. The rules are in records.h. All of it is of the thread that started MPI. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_WINDOWS_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_WINDOWS_H

#include <stdint.h>

/* The moment at which MPI_Init returned. */
struct mpi_start_record {
    uint64_t ticks;
    int64_t queued_ns; /* the thread's waits for a core until then */
    uint32_t thread, padding;
};

enum window_kind {
    WINDOW_CALL = 1, /* it follows the records of what it did */
    WINDOW_SENT,
    WINDOW_RECEIVED,
    WINDOW_COLLECTIVE,
    WINDOW_GAP, /* calls were left out */
};

/* In order of time, from the return of MPI_Init. Old ones are thinned out as the run goes on. */
struct window_record {
    uint16_t kind;
    uint16_t call;
    float ticks; /* that the call took, with the fruitless polls that led up to it */
    union {
        struct {
            uint64_t ended, site;
        };
        struct {
            int32_t peer;
            uint32_t nth;     /* the peer's `sends_begun` or `receives_finished`, with this one */
            uint32_t channel; /* message_channel */
            uint32_t size_class;
        } message;
        struct {
            uint64_t sequence;
            uint32_t comm; /* 32 bits of its identity */
            uint32_t is_root;
        } collective;
        struct {
            uint64_t from, until; /* `until` is 0 if no window followed */
        } gap;
    };
};

/* The records that each of RANKS may keep. Larger jobs have smaller windows, and the largest none,
 * so that merging them stays quick. */
static inline uint32_t window_room(int32_t ranks)
{
    enum { JOB_RECORDS = 1 << 22, MOST_RANKS = 8192 };
    return ranks < 2 || ranks > MOST_RANKS ? 0 : JOB_RECORDS / (uint32_t)ranks;
}

/* Between two ranks, the messages of one channel arrive in the order in which they were sent. */
static inline uint32_t message_channel(uint64_t comm_identity, uint32_t tag)
{
    return (uint32_t)comm_identity + tag * 0x9e3779b1U;
}

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(mpi_start, KIND_FROM_NAME, 1)
RECORDED_TABLE(window, KIND_FROM_NAME, 16384)
#endif
