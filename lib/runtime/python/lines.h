/* lines.h: Python frames as code addresses; see records_python.h. Signal-safe, and takes no lock.
 */
#ifndef RANKWISE_RUNTIME_PYTHON_LINES_H
#define RANKWISE_RUNTIME_PYTHON_LINES_H

#include "common/cpython/origin.h"
#include "rundir/records/records.h"
#include "runtime/python/interpreter.h"

#pragma GCC visibility push(hidden)

/* That of every Python frame. An address in it is the key of a line. */
extern struct module python_module;

struct python_line {
    uint64_t key : CODE_OFFSET_BITS; /* 0 for no line at all */
    uint64_t origin : 2;
    uint64_t imports : 1;
    uint64_t package : 13; /* part of its hash */
};

bool python_lines_begin(void);

struct python_line python_line_of(const struct cpython_reader *reader,
                                  const struct cpython_frame *frame);
/* The code object at CODE is being freed, and another may get its address. */
void python_lines_forget(uintptr_t code);

/* Make its path absolute, if there is such a file. */
void python_line_locate(struct cpython_line *line);
/* The key of that line, or of PYTHON_UNRECORDED if there is no more room. */
uint64_t python_line_add(const char *file, const char *function, int32_t line);
/* The key of the MPI call at the code address NATIVE, under the line KEY. 0 if there is no room. */
uint64_t python_line_add_site(uint64_t key, uint64_t native);

/* NULL if no line has that KEY. */
const struct python_line_record *python_line_find(uint64_t key);
const char *python_text(uint32_t offset);

#pragma GCC visibility pop

#endif
