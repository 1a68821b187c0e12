/* dwarf_bytes.h: DWARF's numbers, read within bounds. */
#ifndef RANKWISE_RUNTIME_UNWIND_DWARF_BYTES_H
#define RANKWISE_RUNTIME_UNWIND_DWARF_BYTES_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Reading past the end gives zeros, and sets `bad`. */
struct bytes {
    const uint8_t *at, *end;
    bool bad;
};

static inline void bytes_skip(struct bytes *bytes, uint64_t size)
{
    if (size > (uint64_t)(bytes->end - bytes->at))
        bytes->bad = true;
    bytes->at = bytes->bad ? bytes->end : bytes->at + size;
}

static inline uint64_t bytes_unsigned(struct bytes *bytes, unsigned size)
{
    const uint8_t *first = bytes->at;
    uint64_t value = 0;
    bytes_skip(bytes, size);
    if (!bytes->bad)
        memcpy(&value, first, size); /* both machines are little-endian */
    return value;
}

static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return bits && bits < 64 ? (int64_t)(value << (64 - bits)) >> (64 - bits) : (int64_t)value;
}

static inline int64_t bytes_signed(struct bytes *bytes, unsigned size)
{
    return sign_extend(bytes_unsigned(bytes, size), 8 * size);
}

static inline uint64_t bytes_leb(struct bytes *bytes, bool is_signed)
{
    uint64_t value = 0, byte;
    unsigned bits = 0;
    do {
        byte = bytes_unsigned(bytes, 1);
        value |= (byte & 0x7f) << bits;
        bits += 7;
    } while (byte & 0x80 && bits < 64);
    return is_signed ? (uint64_t)sign_extend(value, bits) : value;
}

static inline uint64_t bytes_uleb(struct bytes *bytes)
{
    return bytes_leb(bytes, false);
}

static inline int64_t bytes_sleb(struct bytes *bytes)
{
    return (int64_t)bytes_leb(bytes, true);
}

#endif
