/* deflate.h: chunks as HDF5's shuffle and deflate filters would make them. */
#ifndef RANKWISE_PLOTFILE_CONVERT_DEFLATE_H
#define RANKWISE_PLOTFILE_CONVERT_DEFLATE_H

#include "rankwise_plotfile.h"

/* A chunk is WIDTH planes of LENGTH bytes: the first bytes of all values, then their second ones.
 */
struct planes {
    int64_t length;
    int width;
};

/* Put COUNT values into the planes, the first at BYTES. */
void deflate_shuffle(unsigned char *bytes, struct planes planes, const plotfile_value *values,
                     int64_t count);

/* *SIZE bytes, for the caller to free; NULL if zlib fails. LEVEL 1 does not try to shrink noise. */
void *deflate_planes(const unsigned char *bytes, struct planes planes, int level, size_t *size);

#endif
