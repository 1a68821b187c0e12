/* variables.h: which variable lies at an address, and what it holds, from debug information.
 * Only variables that keep one place are found. Where there is doubt, nothing is. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_VARIABLES_H
#define RANKWISE_ANALYSIS_SYMBOLS_VARIABLES_H

#include "analysis/symbols/symbols.h"

#include <elfutils/libdw.h>

/* It lasts until symbols_close. */
struct variable_at {
    const char *name;
    uint64_t offset; /* of the address, in it */
    uint64_t room;   /* from there to its end; 0 if that is not known */
    Dwarf_Die type;
};

/* One of the unit that has PLACE, by its ADDRESS in that ELF file. */
bool variable_find_static(struct variable_at *found, struct symbols *symbols,
                          const struct place *place, uint64_t address);
/* One in the frame that is at PLACE, by its distance from the frame's canonical address, and from
 * its stack pointer. */
bool variable_find_in_frame(struct variable_at *found, struct symbols *symbols,
                            const struct place *place, int64_t from_cfa, int64_t from_sp);
/* Make VARIABLE stand for what it points to. False if it is no pointer. */
bool variable_follow(struct variable_at *variable);

struct scalar {
    /* ANY is a character, a union, or something unknown; FILLER is a structure's padding or
     * lone character; an INTEGER may have either sign. */
    enum {
        SCALAR_ANY,
        SCALAR_FILLER,
        SCALAR_INTEGER,
        SCALAR_SIGNED,
        SCALAR_UNSIGNED,
        SCALAR_REAL
    } kind;
    const char *name;
    uint64_t size, offset; /* a complex number counts as two */
};

/* What lies OFFSET bytes past the address. */
struct scalar variable_scalar_at(const struct variable_at *variable, uint64_t offset);

#endif
