/* dwarf_index.h: functions, inlined calls and lines from debug information.
 * A compilation unit is read when an address first falls in it. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_DWARF_INDEX_H
#define RANKWISE_ANALYSIS_SYMBOLS_DWARF_INDEX_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct dwarf_index;

struct source_frame {
    char *name; /* mangled, or as in the source; may be NULL */
    char *file; /* may be NULL */
    int line;
};

/* DWARF is borrowed. */
struct dwarf_index *dwarf_index_create(Dwarf *dwarf);
void dwarf_index_destroy(struct dwarf_index *index); /* accepts NULL */

/* Fill FRAMES, innermost first, and return how many; the caller frees their strings. */
size_t dwarf_index_find(struct dwarf_index *index, uint64_t address, struct source_frame *frames,
                        size_t most);

struct dwarf_call {
    uint64_t address; /* within the calling instruction */
    uint64_t target;  /* where the function called begins, if the same unit says */
    const char *name; /* its name for the linker; NULL for a call through a pointer */
    bool is_global;
};

/* The caller frees `items`. */
struct dwarf_calls {
    struct dwarf_call *items;
    size_t count;
    bool are_all; /* the compiler promises that it left no tail call out */
};

/* The call that returns to just past ADDRESS, if it is described. */
struct dwarf_calls dwarf_index_call_at(struct dwarf_index *index, uint64_t address);
/* The tail calls of the function that covers ADDRESS. */
struct dwarf_calls dwarf_index_tail_calls(struct dwarf_index *index, uint64_t address);

struct source_text {
    const char *path;
    const char **lines;
    size_t count;
};

/* TEXT has code wherever the unit that covers ADDRESS says that it has. */
bool dwarf_index_fits(struct dwarf_index *index, uint64_t address, const struct source_text *text);

/* An address fell in a unit whose .dwo file is missing, so that no line could be trusted. */
bool dwarf_index_lacks_split_file(const struct dwarf_index *index);

#endif
