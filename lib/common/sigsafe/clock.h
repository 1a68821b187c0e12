/* clock.h: the clocks that records are stamped with. Signal-safe. */
#ifndef RANKWISE_COMMON_SIGSAFE_CLOCK_H
#define RANKWISE_COMMON_SIGSAFE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

/* The cheapest steady counter, the same on all cores of a node. Its rate is not measured up
 * front: a rank's record holds two readings beside the kernel's clock, and readers divide. */
static inline uint64_t clock_ticks(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#else
    return (uint64_t)clock_ns(CLOCK_MONOTONIC);
#endif
}

#endif
