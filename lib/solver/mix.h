/* mix.h: a number that looks unrelated to another, as the SplitMix64 generator makes them. */
#ifndef RANKWISE_SOLVER_MIX_H
#define RANKWISE_SOLVER_MIX_H

#include <stdint.h>

static inline uint64_t mix_bits(uint64_t bits)
{
    bits = (bits + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

#endif
