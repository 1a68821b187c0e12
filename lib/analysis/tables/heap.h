/* heap.h: who held memory, on each rank and over all of them. Frames belong to the symbols.
 *
 * "Touched" memory is in RAM. What a program has asked for and never touched costs only address
 * space, so the two are kept apart. */
#ifndef RANKWISE_ANALYSIS_TABLES_HEAP_H
#define RANKWISE_ANALYSIS_TABLES_HEAP_H

#include "analysis/profile/profile.h"

/* One line on one rank. Every rank keeps several, so they are small. */
struct heap_holder {
    const struct frame *where; /* NULL if that is not known */
    float asked_bytes, touched_bytes;
};

/* A line that kept growing to the end, while the program was past loading its data. */
struct heap_leak {
    struct heap_holder holder;
    float bytes_per_s; /* 0 if there is none */
    float grown_bytes;
    bool began_late; /* it may be just the run's last phase */
};

struct heap_refusal {
    uint64_t bytes; /* 0 if no request was refused */
    const struct frame *where;
    double before_end_s;
    double ran_on_s; /* the part of that in which the rank was able to run */
    bool recovered;  /* the program went on to allocate much more */
    double address_bytes, address_limit;
    bool is_data_limit;
};

enum { HEAP_HOLDERS = 3 };

/* A rank as it ended or was last saved; or, if it failed soon after a refusal, at that moment. */
struct rank_memory {
    int32_t rank;
    const char *host; /* equal texts are one pointer */
    double wall_s;
    bool has_heap; /* otherwise only `resident_bytes` and `limit` are known */
    double resident_bytes, settled_bytes; /* the second is of the last point of its history */
    double shared_bytes, file_bytes, stack_bytes, asked_bytes, touched_bytes;
    struct heap_holder by_touched[HEAP_HOLDERS], by_asked[HEAP_HOLDERS]; /* largest first */
    struct heap_leak leak;                                               /* the fastest */
    struct heap_refusal refusal;
    struct memory_limit_record limit; /* zeros if it is not known */
    struct heap_guard_record guard;
};

struct heap_damage {
    int32_t rank;
    struct heap_damage_record record;
    double before_end_s;
    const struct frame *site, *allocated, *freed; /* each may be NULL */
};

enum { HEAP_CURVES = 4 };

/* The largest lines over time, on the rank that had most. */
struct heap_chart {
    int32_t rank;
    size_t points;
    double step_s, top_bytes, resident[HEAP_POINTS], lines[HEAP_CURVES][HEAP_POINTS];
    const struct frame *places[HEAP_CURVES]; /* NULL for a curve that is not used */
};

struct heap_node {
    const struct frame *frame;
    uint32_t parent, depth; /* `parent` is INDEX_ABSENT for a root, and is earlier in the array */
    struct spread bytes;    /* the peaks of all the call paths that go through it */
};

struct heap_model {
    struct rank_memory *ranks; /* in no order */
    struct heap_damage *damage;
    struct heap_node *nodes;
    size_t rank_count, damage_count, node_count;
    struct heap_paths *paths; /* these two are only for the merge */
    struct heap_scratch *scratch;
    struct heap_chart chart;
};

/* NULL if PROFILE is, or has nothing on memory. */
const struct heap_model *profile_heap(const struct profile *profile);
const struct rank_memory *heap_rank(const struct heap_model *model, int32_t rank); /* or NULL */

#endif
