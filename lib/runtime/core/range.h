/* range.h: a range of addresses. */
#ifndef RANKWISE_RUNTIME_CORE_RANGE_H
#define RANKWISE_RUNTIME_CORE_RANGE_H

#include <stdbool.h>
#include <stdint.h>

struct range {
    uintptr_t low, high;
};

static inline bool range_has(struct range range, uintptr_t address)
{
    return address - range.low < range.high - range.low;
}

#endif
