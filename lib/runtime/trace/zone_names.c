/* Numbering the zones' names. */
#include "runtime/trace/zone.h"

#include "common/sigsafe/hash.h"

#include <string.h>

enum { OTHERS = ZONE_NAMES - 1, PROBES = 256, LONGEST_NAME = 255 };

/* An open-addressed set of text offsets. A name's number is its slot. */
static uint32_t names[ZONE_NAMES];

/* Fill an empty slot with NAME, unless another thread is first. Returns what it holds then. */
static uint32_t fill_slot(uint32_t number, const char *name)
{
    uint32_t held = __atomic_load_n(&names[number], __ATOMIC_ACQUIRE);
    if (held)
        return held;
    uint32_t text = segment_add_text(recorder_segment, name);
    return __atomic_compare_exchange_n(&names[number], &held, text, false, __ATOMIC_ACQ_REL,
                                       __ATOMIC_ACQUIRE)
               ? text
               : held;
}

uint32_t zone_name_number(const char *name)
{
    char cut[LONGEST_NAME + 1];
    if (!name || !*name)
        name = "(unnamed)";
    if (strnlen(name, sizeof cut) == sizeof cut) {
        memcpy(cut, name, LONGEST_NAME);
        cut[LONGEST_NAME] = '\0';
        name = cut;
    }
    uint64_t hash = hash_text(0, name);
    for (uint32_t probe = 0; probe < PROBES; probe++) {
        uint32_t number = 1 + (uint32_t)((hash + probe) % (OTHERS - 1));
        if (strcmp(recorder_text(fill_slot(number, name)), name) == 0)
            return number;
    }
    fill_slot(OTHERS, "(other zones)");
    return OTHERS;
}

uint32_t zone_name_text(uint32_t number)
{
    return __atomic_load_n(&names[number], __ATOMIC_ACQUIRE);
}
