/* hash.h: hashes that are the same on every rank and in every release. Signal-safe. */
#ifndef RANKWISE_COMMON_SIGSAFE_HASH_H
#define RANKWISE_COMMON_SIGSAFE_HASH_H

#include <stdint.h>

/* Fold VALUE into HASH, which starts as 0. All bits of the result are usable. */
static inline uint64_t hash_number(uint64_t hash, uint64_t value)
{
    hash = (hash + value + 1) * 0x9e3779b97f4a7c15U;
    return hash ^ hash >> 32;
}

static inline uint64_t hash_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash_number(hash, (unsigned char)*text);
    return hash_number(hash, 0);
}

#endif
