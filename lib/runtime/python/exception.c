/* An audit hook would see every uncaught exception, but slows each id() and open(). So it is looked
 * for where Python prints it, at exit in case a package's hook did that, and at MPI_Abort. */
#include "runtime/python/exception.h"

#include "common/sigsafe/clock.h"
#include "runtime/core/recorder.h"
#include "runtime/python/api.h"
#include "runtime/python/lines.h"

typedef struct python_object *printer(struct python_object *module,
                                      struct python_object *const *arguments, long count);

static const struct python_api *const py = &python_api;
static const struct cpython_reader reader = {.python = &interpreter.python};
static printer *print_exception;
/* Not so where it is embedded: the host can go on after a script has failed. */
static bool python_is_the_program;

/* OBJECT's attribute NAME, or NULL for None or an error. */
static struct python_object *get(struct python_object *object, const char *name)
{
    struct python_object *value = object ? py->PyObject_GetAttrString(object, name) : NULL;
    py->PyErr_Clear();
    if (value != py->none)
        return value;
    py->Py_DecRef(value);
    return NULL;
}

/* The same, and gives up OBJECT. */
static struct python_object *follow(struct python_object *object, const char *name)
{
    struct python_object *value = get(object, name);
    py->Py_DecRef(object);
    return value;
}

/* Gives up STRING, which may be NULL. */
static void take_text(struct python_object *string, char *text, size_t size)
{
    if (!cpython_string(&reader, (uintptr_t)string, text, size))
        *text = '\0';
    py->Py_DecRef(string);
    py->PyErr_Clear();
}

static uint64_t code_of(struct python_object *traceback)
{
    static struct cpython_line line;
    struct python_object *code = follow(get(traceback, "tb_frame"), "f_code");
    struct python_object *number = get(traceback, "tb_lineno");
    line.line = number ? (int32_t)py->PyLong_AsLong(number) : 0;
    take_text(get(code, "co_filename"), line.file, sizeof line.file);
    take_text(get(code, interpreter.python.layout.minor < 11 ? "co_name" : "co_qualname"),
              line.function, sizeof line.function);
    python_line_locate(&line);
    py->Py_DecRef(number);
    py->Py_DecRef(code);
    return code_make(python_module.id, python_line_add(line.file, line.function, line.line));
}

/* A traceback begins with the outermost frame. Gives up TRACEBACK. */
static void add_frames(struct python_exception_record *record, struct python_object *traceback)
{
    for (; traceback; traceback = follow(traceback, "tb_next")) {
        uint64_t code = code_of(traceback);
        if (record->count && code == *record->frames)
            continue;
        memmove(record->frames + 1, record->frames, sizeof record->frames - sizeof code);
        *record->frames = code;
        record->flags |= record->count == PYTHON_EXCEPTION_FRAMES ? PYTHON_EXCEPTION_CUT : 0;
        record->count += record->count < PYTHON_EXCEPTION_FRAMES;
    }
}

static void note(struct python_object *exception, uint32_t flags)
{
    static bool noted;
    if (!exception || exception == py->none || !interpreter.is_read ||
        __atomic_exchange_n(&noted, true, __ATOMIC_RELAXED))
        return;
    struct python_exception_record *record = SEGMENT_ADD(recorder_segment, python_exception);
    if (!record)
        return;
    uint64_t now = clock_ticks();
    record->flags = flags;
    take_text(follow(get(exception, "__class__"), "__name__"), record->type, sizeof record->type);
    take_text(py->PyObject_Str(exception), record->message, sizeof record->message);
    add_frames(record, get(exception, "__traceback__"));
    __atomic_store_n(&record->noted, now, __ATOMIC_RELEASE);
}

static struct python_object *last_uncaught(void)
{
    return python_is_the_program ? py->PySys_GetObject("last_value") : NULL;
}

static struct python_object *note_at_exit(struct python_object *self, struct python_object *unused)
{
    (void)self, (void)unused;
    note(last_uncaught(), 0);
    return py->Py_BuildValue("");
}

static struct python_object *note_and_print(struct python_object *module,
                                            struct python_object *const *arguments, long count)
{
    if (count > 1 && arguments[1] == last_uncaught())
        note(arguments[1], 0);
    return print_exception(module, arguments, count);
}

void python_watch_exceptions(void)
{
    static struct python_method at_exit = {"rankwise", note_at_exit, METHOD_NO_ARGS, NULL};
    if (!(python_is_the_program =
              cpython_is_interpreter(recorder_text(recorder_segment->rank.program))))
        return;
    /* The C function behind the default hook is replaced, so that sys.excepthook stays itself. */
    const char *hook = (const char *)py->PySys_GetObject("__excepthook__");
    const char *type = (const char *)CPYTHON_WORD(
        &reader, CPYTHON_WORD(&reader, (uintptr_t)hook, object_type), type_name);
    if (type && strcmp(type, "builtin_function_or_method") == 0) {
        struct python_method *method =
            *(struct python_method *const *)(hook + interpreter.python.layout.object_size);
        if (method->flags == METHOD_FAST) {
            print_exception = method->function;
            method->function = note_and_print;
        }
    }
    struct python_object *module = py->PyImport_ImportModule("atexit");
    if (module)
        py->Py_DecRef(py->PyObject_CallMethod(module, "register", "N",
                                              py->PyCFunction_NewEx(&at_exit, NULL, NULL)));
    py->Py_DecRef(module);
}

void python_note_abort(void)
{
    if (!interpreter.is_read || !py->Py_IsInitialized() || !interpreter.own_thread() ||
        !py->PyGILState_Check())
        return;
    struct python_object *raised[3], *handled[3];
    py->PyErr_Fetch(&raised[0], &raised[1], &raised[2]);
    py->PyErr_GetExcInfo(&handled[0], &handled[1], &handled[2]);
    note(last_uncaught(), 0);
    note(handled[1], PYTHON_EXCEPTION_HANDLED);
    for (size_t i = 0; i < 3; i++)
        py->Py_DecRef(handled[i]);
    py->PyErr_Restore(raised[0], raised[1], raised[2]);
}
