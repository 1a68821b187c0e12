/* records_core.h: text, threads and zones. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_CORE_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_CORE_H

#include <stdint.h>

struct text_record {
    char byte;
};

/* A thread that has ended passes its record, and all that hang on it, to the next one to start. */
struct thread_record {
    int32_t tid;       /* 0 once it has ended; thread id 1 is the first to be recorded */
    uint32_t zone;     /* the innermost one that is open */
    uint64_t switched; /* when that last changed */
    uint64_t padding[6];
};

/* One zone on one thread. Read the times through view_zone_time, which counts an open zone. */
struct zone_record {
    uint32_t id, name, thread;
    uint32_t depth;  /* how many times it is open now */
    uint64_t opened; /* when the outermost of those began; it orders a thread's open zones */
    uint64_t calls, inclusive, exclusive;
    uint64_t padding[2]; /* to a cache line, since neighbours belong to other threads */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(thread, 1, 4096)
RECORDED_TABLE(zone, 2, 32768)
RECORDED_TABLE(text, 3, 1 << 20)
#endif
