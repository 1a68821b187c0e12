/* segment.h: a rank's tables while it runs, in memory that its supervisor can map too.
 * Pages are touched only as records are added. Everything here is signal-safe and takes no lock. */
#ifndef RANKWISE_RUNDIR_RECORDS_SEGMENT_H
#define RANKWISE_RUNDIR_RECORDS_SEGMENT_H

#include "rundir/records/records.h"

#include <stdbool.h>
#include <stddef.h>

struct segment_table {
    uint64_t offset;
    uint32_t capacity, count;
    uint32_t dropped; /* records that there was no room for */
};

struct segment {
    uint64_t layout; /* tells a runtime from another release */
    uint64_t size;
    /* To have the `stack` table brought up to date, add 1 to stacks_asked and wake it as a futex.
     * The runtime then sets stacks_answered to the same number, and wakes that. */
    uint32_t stacks_asked, stacks_answered;
    struct rank_record rank;
    struct segment_table tables[TABLE_COUNT];
};

/* A new segment that starts now and belongs to this process. With FD, it is shareable, and *FD is
 * its close-on-exec descriptor, which has no name in any file system. NULL with errno on failure.
 */
struct segment *segment_create(int *fd);
/* The same, with room for that much of a timeline. */
struct segment *segment_create_traced(int *fd, uint64_t timeline_bytes);
/* Map a segment that another process made. NULL with errno, EPROTO if it is not of this release. */
struct segment *segment_open(int fd);
void segment_close(struct segment *segment); /* accepts NULL */

/* COUNT adjacent zeroed records, or NULL, counted as dropped, when the table is full. */
void *segment_add(struct segment *segment, enum table table, uint32_t count);
/* A copy of TEXT in the `text` table, or 0 when that is full. */
uint32_t segment_add_text(struct segment *segment, const char *text);

static inline void *segment_records(const struct segment *segment, enum table table)
{
    return (char *)segment + segment->tables[table].offset;
}

static inline uint32_t segment_count(const struct segment *segment, enum table table)
{
    return __atomic_load_n(&segment->tables[table].count, __ATOMIC_ACQUIRE);
}

#define SEGMENT_ADD(segment, name) ((struct name##_record *)segment_add(segment, TABLE_##name, 1))
#define SEGMENT_RECORDS(segment, name)                                                             \
    ((struct name##_record *)segment_records(segment, TABLE_##name))
#define SEGMENT_ID(segment, name, record) ((uint32_t)((record)-SEGMENT_RECORDS(segment, name)) + 1)

/* Bring the rank's memory, CPU time and cores up to date, if its process still lives. */
void segment_measure(struct segment *segment);

/* Note how the rank ended. Its clock stops at the first call; a later one corrects the status. */
void segment_end(struct segment *segment, enum rank_state state, int status);

struct instant instant_now(void);

#endif
