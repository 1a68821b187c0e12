/* layout.h: where one version of CPython keeps things, in bytes from the start of each structure.
 * A field that a version lacks is 0. */
#ifndef RANKWISE_COMMON_CPYTHON_LAYOUT_H
#define RANKWISE_COMMON_CPYTHON_LAYOUT_H

#include <stdbool.h>
#include <stdint.h>

/* From this version, _PyRuntime begins with a list of offsets, for debuggers. */
enum { CPYTHON_DESCRIBES_ITSELF = 13 };

struct cpython_layout {
    uint8_t minor;
    bool free_threaded;

    uint16_t object_type, object_size;
    uint16_t type_name, type_size, type_dealloc;
    uint16_t tuple_items, dict_keys, bytes_data;
    uint16_t string_state, string_kind_bit, string_ascii_data, string_wide_data;

    /* These six move between patch releases. Where a version describes itself, layouts.def says
     * where it does so. */
    uint16_t interpreters, interpreter_next, interpreter_threads;
    uint16_t thread_next, thread_id, thread_frame;
    /* A C frame lies on the stack, one for each call of the interpreter's loop. */
    uint16_t thread_cframe, cframe_previous, cframe_frame;

    uint16_t frame_previous, frame_code, frame_position, frame_globals, frame_locals;
    uint16_t frame_entry, entry_from; /* a byte, and its least value in a frame that C called */
    uint16_t frame_copy, code_copies, copies_items; /* where each thread has its own bytecode */

    uint16_t code_file, code_first_line, code_lines, code_name, code_locals, code_first_traceable;
    uint16_t code_size; /* from 3.11, the bytecode follows */
};

#endif
