/* Print the row of lib/common/cpython/layouts.def that one CPython's own headers give. */
#define Py_BUILD_CORE
#include <Python.h>

#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif

#include <stddef.h>

#define NUMBER(name, value) printf(", ." #name " = %d", (int)(value))
#define OFFSET(name, type, member) NUMBER(name, offsetof(type, member))

static void print_objects(void)
{
    OFFSET(object_type, PyObject, ob_type);
    OFFSET(object_size, PyVarObject, ob_size);
    OFFSET(type_name, PyTypeObject, tp_name);
    OFFSET(type_size, PyTypeObject, tp_basicsize);
    OFFSET(type_dealloc, PyTypeObject, tp_dealloc);
    OFFSET(tuple_items, PyTupleObject, ob_item);
    OFFSET(dict_keys, PyDictObject, ma_keys);
    OFFSET(bytes_data, PyBytesObject, ob_sval);
    OFFSET(string_state, PyASCIIObject, state);
    PyASCIIObject string = {.state.kind = 1};
    NUMBER(string_kind_bit, __builtin_ctz(*(unsigned *)&string.state));
    NUMBER(string_ascii_data, sizeof(PyASCIIObject));
    NUMBER(string_wide_data, sizeof(PyCompactUnicodeObject));
}

static void print_threads(void)
{
#if PY_MINOR_VERSION >= 13
    OFFSET(interpreters, _Py_DebugOffsets, runtime_state.interpreters_head);
    OFFSET(interpreter_next, _Py_DebugOffsets, interpreter_state.next);
    OFFSET(interpreter_threads, _Py_DebugOffsets, interpreter_state.threads_head);
    OFFSET(thread_next, _Py_DebugOffsets, thread_state.next);
    OFFSET(thread_id, _Py_DebugOffsets, thread_state.thread_id);
    OFFSET(thread_frame, _Py_DebugOffsets, thread_state.current_frame);
#else
    OFFSET(interpreters, _PyRuntimeState, interpreters.head);
    OFFSET(interpreter_next, PyInterpreterState, next);
#if PY_MINOR_VERSION >= 11
    OFFSET(interpreter_threads, PyInterpreterState, threads.head);
#else
    OFFSET(interpreter_threads, PyInterpreterState, tstate_head);
#endif
    OFFSET(thread_next, PyThreadState, next);
    OFFSET(thread_id, PyThreadState, thread_id);
#if PY_MINOR_VERSION <= 10
    OFFSET(thread_frame, PyThreadState, frame);
#endif
#if PY_MINOR_VERSION == 10
    OFFSET(thread_cframe, PyThreadState, cframe);
    OFFSET(cframe_previous, CFrame, previous);
#elif PY_MINOR_VERSION >= 11
    OFFSET(thread_cframe, PyThreadState, cframe);
    OFFSET(cframe_previous, _PyCFrame, previous);
    OFFSET(cframe_frame, _PyCFrame, current_frame);
#endif
#endif
}

static void print_frames(void)
{
#if PY_MINOR_VERSION <= 10
    OFFSET(frame_previous, PyFrameObject, f_back);
    OFFSET(frame_code, PyFrameObject, f_code);
    OFFSET(frame_position, PyFrameObject, f_lasti);
    OFFSET(frame_globals, PyFrameObject, f_globals);
    OFFSET(frame_locals, PyFrameObject, f_localsplus);
#else
    OFFSET(frame_previous, _PyInterpreterFrame, previous);
#if PY_MINOR_VERSION <= 12
    OFFSET(frame_code, _PyInterpreterFrame, f_code);
    OFFSET(frame_position, _PyInterpreterFrame, prev_instr);
#else
    OFFSET(frame_code, _PyInterpreterFrame, f_executable);
    OFFSET(frame_position, _PyInterpreterFrame, instr_ptr);
#endif
    OFFSET(frame_globals, _PyInterpreterFrame, f_globals);
    OFFSET(frame_locals, _PyInterpreterFrame, localsplus);
#if PY_MINOR_VERSION == 11
    OFFSET(frame_entry, _PyInterpreterFrame, is_entry);
#else
    OFFSET(frame_entry, _PyInterpreterFrame, owner);
#endif
#if PY_MINOR_VERSION >= 14
    NUMBER(entry_from, FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
    NUMBER(entry_from, FRAME_OWNED_BY_CSTACK);
#else
    NUMBER(entry_from, true);
#endif
#endif
#if PY_MINOR_VERSION >= 14 && defined(Py_GIL_DISABLED)
    OFFSET(frame_copy, _PyInterpreterFrame, tlbc_index);
    OFFSET(code_copies, PyCodeObject, co_tlbc);
    OFFSET(copies_items, _PyCodeArray, entries);
#endif
}

static void print_code(void)
{
    OFFSET(code_file, PyCodeObject, co_filename);
    OFFSET(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION == 9
    OFFSET(code_lines, PyCodeObject, co_lnotab);
#else
    OFFSET(code_lines, PyCodeObject, co_linetable);
#endif
#if PY_MINOR_VERSION <= 10
    OFFSET(code_name, PyCodeObject, co_name);
    OFFSET(code_locals, PyCodeObject, co_varnames);
    NUMBER(code_size, sizeof(PyCodeObject));
#else
    OFFSET(code_name, PyCodeObject, co_qualname);
    OFFSET(code_locals, PyCodeObject, co_localsplusnames);
    OFFSET(code_first_traceable, PyCodeObject, _co_firsttraceable);
    OFFSET(code_size, PyCodeObject, co_code_adaptive);
#endif
}

int main(void)
{
    printf("{.minor = %d", PY_MINOR_VERSION);
#ifdef Py_GIL_DISABLED
    NUMBER(free_threaded, true);
#endif
    print_objects();
    print_threads();
    print_frames();
    print_code();
    puts("},");
    return 0;
}
