/* unit.h: cmocka with the headers that it needs first, and seeded random numbers. */
#ifndef RANKWISE_TESTS_UNIT_H
#define RANKWISE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr((text), (part)))                                                               \
            fail_msg("no \"%s\" in \"%s\"", (part), (text));                                       \
    } while (0)

/* A number below LIMIT. The same STATE gives the same series everywhere. */
static inline uint32_t random_below(uint64_t *state, uint32_t limit)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)((*state >> 32) * limit >> 32);
}

/* Damage a few of SIZE bytes, the way a parser's property test wants. */
static inline void random_damage(uint64_t *state, void *bytes, size_t size)
{
    for (uint32_t n = 1 + random_below(state, 4); n && size; n--) {
        unsigned char *byte = (unsigned char *)bytes + random_below(state, (uint32_t)size);
        uint32_t other = random_below(state, (uint32_t)size);
        *byte = random_below(state, 2) ? ((unsigned char *)bytes)[other] : random_below(state, 256);
    }
}

#endif
