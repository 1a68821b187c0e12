/* records_stack.h: code addresses, stacks, faults and samples. The rules are in records.h. */
#ifndef RANKWISE_FORMAT_RECORDS_STACK_H
#define RANKWISE_FORMAT_RECORDS_STACK_H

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

/* Where a thread was when last asked, or when the rank was told to stop. */
struct stack_record {
    uint32_t thread;
    int32_t tid;
    uint64_t taken; /* ticks */
    uint32_t count, flags;
    uint64_t frames[STACK_FRAMES]; /* code addresses, innermost first */
};

/* A node of the sampled call tree. Its time is that of the samples whose stack ends here. */
struct sample_record {
    uint64_t code;
    uint32_t parent;
    uint16_t call; /* the MPI call that this line was in, whose own frames are left out; or 0 */
    uint16_t flags;
    uint64_t running_ns, blocked_ns;
};

#define STACK_TABLES(X)                                                                            \
    X(stack, 40, 256)                                                                              \
    X(sample, 41, 65536)                                                                           \
    X(module, 42, 1024)

#endif
