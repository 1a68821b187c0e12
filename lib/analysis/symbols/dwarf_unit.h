/* dwarf_unit.h: one compilation unit of a dwarf_index, for the files that read it. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_DWARF_UNIT_H
#define RANKWISE_ANALYSIS_SYMBOLS_DWARF_UNIT_H

#include "analysis/symbols/dwarf_index.h"

enum { DEEPEST_NESTING = 256 };

struct span {
    uint64_t low, high;
    size_t item;
};

struct spans {
    struct span *items;
    size_t count;
};

/* A function, or a namespace or class that may hold one. */
struct scope {
    Dwarf_Die die;
    size_t parent; /* its index plus one, or 0 */
};

struct unit {
    Dwarf_Die head; /* has the ranges and lines */
    Dwarf_Die body; /* has the functions; with split DWARF it is in another file */
    bool is_read, lacks_body;
    struct scope *scopes; /* in the file's order */
    size_t scope_count;
    struct spans functions;
};

/* The function that covers ADDRESS, or NULL. *UNIT is its unit, read, or NULL if there is none. */
Dwarf_Die *dwarf_index_function(struct dwarf_index *index, uint64_t address, struct unit **unit);

/* The entry that DIE is an instance or the definition of. */
Dwarf_Die dwarf_declaration_of(Dwarf_Die die);
/* A function's name for the linker, or NULL if that is its name in the source. */
const char *dwarf_linkage_name(Dwarf_Die *die);
bool dwarf_is_fortran(struct unit *unit);
/* FILE, as UNIT names it, from the root if that can be. For the caller to free; NULL for NULL. */
char *dwarf_whole_path(struct unit *unit, const char *file);

#endif
