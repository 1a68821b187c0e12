/* base64.h: bytes as text, for a page that holds its own data. */
#ifndef RANKWISE_COMMON_BASE64_H
#define RANKWISE_COMMON_BASE64_H

#include <stdint.h>
#include <stdio.h>

/* Start from {.out = stream}. The bytes may come in parts of any size. */
struct base64 {
    FILE *out;
    uint32_t held;
    int held_count;
};

void base64_add(struct base64 *encoder, const void *bytes, size_t size);
void base64_end(struct base64 *encoder); /* it can then be used again */

#endif
