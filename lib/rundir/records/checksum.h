/* checksum.h: Fletcher's two sums over eight lanes of 64 bits. It catches every change to one word,
 * and keeps up with memory, so that reading a profile is no slower for it. Signal-safe. */
#ifndef RANKWISE_RUNDIR_RECORDS_CHECKSUM_H
#define RANKWISE_RUNDIR_RECORDS_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

enum { CHECKSUM_LANES = 8, CHECKSUM_BLOCK = 8 * CHECKSUM_LANES };

/* A zeroed struct has seen nothing. */
struct checksum {
    uint64_t sums[CHECKSUM_LANES], sums_of_sums[CHECKSUM_LANES];
};

/* SIZE is a multiple of CHECKSUM_BLOCK, except in the last call, where it is filled up with zeros.
 */
void checksum_add(struct checksum *checksum, const void *bytes, size_t size);
uint64_t checksum_value(const struct checksum *checksum);
uint64_t checksum_of(const void *bytes, size_t size);

#endif
