#include "rundir/records/checksum.h"

#include "common/sigsafe/hash.h"

#include <string.h>

/* Every processor that we run on has vectors of this size. */
typedef uint64_t pair __attribute__((vector_size(16), aligned(1), may_alias));
enum { PAIRS = CHECKSUM_BLOCK / sizeof(pair) };

static void add_blocks(struct checksum *checksum, const pair *next, size_t count)
{
    pair sums[PAIRS], sums_of_sums[PAIRS];
    memcpy(sums, checksum->sums, sizeof sums);
    memcpy(sums_of_sums, checksum->sums_of_sums, sizeof sums_of_sums);
    for (; count; count--, next += PAIRS) {
#pragma GCC unroll 4
        for (int i = 0; i < PAIRS; i++) {
            sums[i] += next[i];
            sums_of_sums[i] += sums[i];
        }
    }
    memcpy(checksum->sums, sums, sizeof sums);
    memcpy(checksum->sums_of_sums, sums_of_sums, sizeof sums_of_sums);
}

void checksum_add(struct checksum *checksum, const void *bytes, size_t size)
{
    size_t rest = size % CHECKSUM_BLOCK;
    add_blocks(checksum, bytes, size / CHECKSUM_BLOCK);
    if (rest) {
        pair last[PAIRS] = {0};
        add_blocks(checksum, memcpy(last, (const char *)bytes + size - rest, rest), 1);
    }
}

uint64_t checksum_value(const struct checksum *checksum)
{
    uint64_t value = 0;
    for (int i = 0; i < CHECKSUM_LANES; i++)
        value = hash_number(hash_number(value, checksum->sums[i]), checksum->sums_of_sums[i]);
    return value;
}

uint64_t checksum_of(const void *bytes, size_t size)
{
    struct checksum checksum = {0};
    checksum_add(&checksum, bytes, size);
    return checksum_value(&checksum);
}
