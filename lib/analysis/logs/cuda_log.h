/* cuda_log.h: the first error in a kernel that compute-sanitizer or cuda-gdb logged. */
#ifndef RANKWISE_ANALYSIS_LOGS_CUDA_LOG_H
#define RANKWISE_ANALYSIS_LOGS_CUDA_LOG_H

#include "analysis/stacks/stacks.h"

/* Its strings belong to the `struct symbols`. */
struct kernel_error {
    const char *what;   /* "Invalid __global__ write of size 4 bytes" */
    const char *thread; /* "thread (0,0,0) in block (2,0,0)", or NULL */
    bool is_fatal;      /* it ended the kernel, as a race or an uninitialised value does not */
    struct stack stack; /* on the GPU, so the last frame is the kernel; not empty */
};

/* False if TEXT, which is changed, has none. Otherwise the caller clears the stack. */
bool sanitizer_log_parse(struct kernel_error *error, struct symbols *symbols, char *text);
bool cuda_gdb_log_parse(struct kernel_error *error, struct symbols *symbols, char *text);

#endif
