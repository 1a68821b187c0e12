/* records_timeline.h: the events of `--trace`. The rules are in records.h.
 *
 * A thread's events fill one record after another. An event is a packed number, the ticks since the
 * thread's last event times 8 plus its kind, and then a packed number for each operand. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_TIMELINE_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_TIMELINE_H

#include <stdint.h>
#include <string.h>

enum event_kind {
    EVENT_END,        /* of the thread's innermost zone or call */
    EVENT_ZONE,       /* zone id */
    EVENT_CALL,       /* call, then the site's module and offset */
    EVENT_SENT,       /* world rank, tag, 32 bits of the communicator's identity, bytes */
    EVENT_RECEIVED,   /* the same; both belong to the call that is open */
    EVENT_COLLECTIVE, /* those 32 bits with the flags below, sequence */
    EVENT_REGION,     /* region id */
    EVENT_REGION_END, /* of the rank's innermost region */
};

/* Unless it is loose, no member leaves a collective before all have entered. */
#define COLLECTIVE_LOOSE (1ULL << 32)
#define COLLECTIVE_ROOT (1ULL << 33)

enum {
    EVENT_KIND_BITS = 3,
    EVENT_MOST_OPERANDS = 4,
    EVENT_MOST_BYTES = 8 * (1 + EVENT_MOST_OPERANDS)
};

struct timeline_record {
    uint32_t thread, used; /* bytes */
    uint64_t start;        /* the ticks that its first event counts from */
    uint8_t bytes[4080];
};

/* A number of up to 61 bits takes 1 to 8 bytes; the lowest 3 bits say how many, less one. Both
 * calls touch all 8, so that they need no branch, and return the place after the number. */
static inline uint8_t *pack_number(uint8_t *place, uint64_t number)
{
    unsigned more = (63 - (unsigned)__builtin_clzll(number << 3 | 1)) / 8;
    uint64_t packed = number << 3 | more;
    memcpy(place, &packed, sizeof packed);
    return place + more + 1;
}

static inline const uint8_t *unpack_number(const uint8_t *place, uint64_t *number)
{
    uint64_t packed;
    memcpy(&packed, place, sizeof packed);
    unsigned more = packed & 7;
    *number = (packed & UINT64_MAX >> 8 * (7 - more)) >> 3;
    return place + more + 1;
}

#endif

#ifdef RECORDED_TABLE
/* The capacity is chosen for each run. Each event after the table fills counts as dropped. */
RECORDED_TABLE(timeline, 50, 0)
#endif
