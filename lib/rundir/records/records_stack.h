/* records_stack.h: code addresses, stacks, faults and samples. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_STACK_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_STACK_H

#include <stdbool.h>
#include <stdint.h>

/* A code address is a module's id above an address in that ELF file, so it holds wherever the
 * module was loaded. It is ready to look up: a return address has had 1 taken off.
 * With module 0 the rest is the raw address. */
enum { CODE_OFFSET_BITS = 48 };

static inline uint64_t code_make(uint32_t module, uint64_t offset)
{
    return (uint64_t)module << CODE_OFFSET_BITS | (offset & ((1ULL << CODE_OFFSET_BITS) - 1));
}

static inline uint32_t code_module(uint64_t code)
{
    return (uint32_t)(code >> CODE_OFFSET_BITS);
}

static inline uint64_t code_offset(uint64_t code)
{
    return code_make(0, code);
}

/* Only modules that a recorded address lies in get a record. */
struct module_record {
    uint32_t path; /* text, absolute */
    uint32_t build_id_size;
    uint8_t build_id[32];
};

enum { STACK_FRAMES = 128 };

enum stack_flag {
    STACK_CUT = 1 << 0,     /* the outermost frames are missing */
    STACK_BLOCKED = 1 << 1, /* asleep in the kernel; otherwise running */
    STACK_MAIN_THREAD = 1 << 2,
    STACK_HELPER = 1 << 3,  /* MPI started this thread for itself */
    STACK_STOPPED = 1 << 4, /* taken as a terminating signal arrived */
    STACK_EXITED = 1 << 5,  /* this thread ended the process here, by exit or by a signal */
};

/* Where a thread was last seen: on request, at a sample, or as the rank ended. There is one record
 * for each thread record. Frames in the runtime are left out, and direct recursion is one frame. */
struct stack_record {
    uint32_t thread;
    int32_t tid;
    uint64_t taken;        /* ticks */
    uint32_t count, flags; /* `count` is 0 while it is written, and once the thread has ended */
    uint64_t frames[STACK_FRAMES]; /* code addresses, innermost first */
};

static inline bool stack_record_has(const struct stack_record *record, uint64_t code)
{
    for (uint32_t i = 0; record && i < record->count && i < STACK_FRAMES; i++)
        if (record->frames[i] == code)
            return true;
    return false;
}

enum sample_flag {
    /* On every node of a thread other than the main one. Such a thread's blocked time is mostly
     * that of an idle worker. MPI's own threads have their running time alone recorded. */
    SAMPLE_OTHER_THREAD = 1 << 0,
    SAMPLE_GAP = 1 << 1, /* callers are missing between this node and its parent, or above a root */
    SAMPLE_NO_LINE = 1 << 2, /* the table was filling up: `code` is the start of the function */
    SAMPLE_QUEUED = 1 << 3,  /* with code 0: waits for a core whose place is not known */
};

/* A node of the sampled call tree, after its parent in the table. Its time is that of the samples
 * whose stack ends here. Code 0 holds time whose place is unknown. Direct recursion is one node.
 * A thread's running and blocked time add up to its wall time: waiting for a core is running. */
struct sample_record {
    uint64_t code;
    uint32_t parent;
    uint16_t call; /* the MPI call that this line was in, whose own frames are left out; or 0 */
    uint16_t flags;
    uint64_t running_ns, blocked_ns;
};

/* A frame of a stack that other records refer to, by the id of its innermost frame. The fields are
 * those of a sample_record, and of the flags only SAMPLE_GAP is used. */
struct callpath_record {
    uint64_t code;
    uint32_t parent;
    uint16_t call, flags;
};

/* Present if the rank was sampled. The rate achieved is `samples` over `cpu_ns`. */
struct sampling_record {
    uint32_t asked_hz, padding;
    uint64_t samples, cpu_ns; /* of running threads, and the CPU time that they stand for */
    uint64_t rooted;          /* those whose stack reached the thread's first frame */
    uint64_t coarsened;       /* those that lost their line or some callers to a filling table */
    uint64_t dropped;         /* those that got no place at all */
    uint64_t work_cpu_ns;     /* the part of cpu_ns outside MPI calls and MPI's threads */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(stack, 40, 1024)
RECORDED_TABLE(sample, 41, 65536)
RECORDED_TABLE(callpath, 44, 65536)
RECORDED_TABLE(sampling, 43, 1)
RECORDED_TABLE(module, 42, 1024)
#endif
