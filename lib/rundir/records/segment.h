/* segment.h: a rank's tables while it runs, in memory that its supervisor can map too.
 *
 * The segment's head and each table are mapped apart, between pages that cannot be written, and a
 * table only once it is used. The program can still write over them, so where things lie and how
 * large they are is kept in each process's own memory, and segment_check finds the damage.
 * Everything here is signal-safe. */
#ifndef RANKWISE_RUNDIR_RECORDS_SEGMENT_H
#define RANKWISE_RUNDIR_RECORDS_SEGMENT_H

#include "rundir/records/records.h"

#include <stdbool.h>
#include <stddef.h>

struct segment_table {
    uint32_t capacity; /* less than its shape's under a low `ulimit -f` */
    uint32_t count;
    uint32_t dropped; /* records that there was no room for */
};

struct segment {
    uint64_t first_canary;
    /* To have the `stack` table brought up to date, add 1 to stacks_asked and wake it as a futex.
     * The runtime then sets stacks_answered to the same number, and wakes that. */
    uint32_t stacks_asked, stacks_answered;
    struct rank_record rank;
    uint64_t middle_canary;
    struct segment_table tables[TABLE_COUNT];
    uint64_t last_canary;
};

/* The start of what a process keeps to itself about a segment, at a fixed distance below it. */
struct segment_places {
    void *records[TABLE_COUNT]; /* NULL until the whole table is mapped */
    uint32_t capacities[TABLE_COUNT];
};

/* A multiple of any page size that the processor has. */
#ifdef __x86_64__
enum { SEGMENT_SPAN = 16 << 10 };
#else
enum { SEGMENT_SPAN = 64 << 10 };
#endif

static inline struct segment_places *segment_places(const struct segment *segment)
{
    return (struct segment_places *)((char *)segment - 2 * (size_t)SEGMENT_SPAN);
}

/* A new segment that starts now and belongs to this process. With FD, it is shareable, and *FD is
 * its close-on-exec descriptor, which has no name in any file system. NULL with errno on failure.
 */
struct segment *segment_create(int *fd);
/* The same, with room for that much of a timeline. */
struct segment *segment_create_traced(int *fd, uint64_t timeline_bytes);
/* Before FD is handed over: keep the rank's record as it is now out of the program's reach. */
void segment_label(struct segment *segment, int fd);
/* In a forked child: what is written to the segment from now on no longer reaches the parent. */
void segment_disown(struct segment *segment);

/* Map a segment that another process made, each table as far as it is in use. FD can then be
 * closed. NULL with errno, EPROTO if it is not of this release. */
struct segment *segment_open(int fd);
void segment_close(struct segment *segment); /* accepts NULL */

/* Has the segment never been written over, as far as can be told? If it has, `rank` is put back to
 * what it was at the last check, and gets RANK_DAMAGED. Call this before trusting `rank`, as
 * view_segment, segment_measure and segment_end do. */
bool segment_check(struct segment *segment);

/* Is the start of TABLE, which has been reached, as it was made? */
bool segment_table_is_sound(const struct segment *segment, enum table table);

/* COUNT adjacent zeroed records, or NULL, counted as dropped, when the table is full. */
void *segment_add(struct segment *segment, enum table table, uint32_t count);
/* A copy of TEXT in the `text` table, or 0 when that is full. */
uint32_t segment_add_text(struct segment *segment, const char *text);

/* TABLE's records, of which at least the first COUNT can be reached, until the segment is closed.
 * NULL if there is no address space for them. */
void *segment_reach(const struct segment *segment, enum table table, uint32_t count);

static inline uint32_t segment_capacity(const struct segment *segment, enum table table)
{
    return segment_places(segment)->capacities[table];
}

static inline uint32_t segment_count(const struct segment *segment, enum table table)
{
    uint32_t count = __atomic_load_n(&segment->tables[table].count, __ATOMIC_ACQUIRE);
    return count < segment_capacity(segment, table) ? count : segment_capacity(segment, table);
}

/* In the process that made the segment, the whole table, which never moves. In another, the records
 * that there are now. It can be NULL only where segment_add has never succeeded. */
static inline void *segment_records(const struct segment *segment, enum table table)
{
    void *records = __atomic_load_n(&segment_places(segment)->records[table], __ATOMIC_RELAXED);
    return __builtin_expect(!!records, 1)
               ? records
               : segment_reach(segment, table, segment_count(segment, table));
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
