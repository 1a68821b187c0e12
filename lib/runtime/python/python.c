/* Finding the interpreter, as recording starts or in a library that is opened later. Wrapping
 * dlopen would change where it searches, so such a library is noticed when a stack first passes
 * through it. That may be in a signal handler, and is as a rule when Python opens its first file.
 */
#include "common/sigsafe/safe_text.h"
#include "runtime/core/exports.h"
#include "runtime/core/recorder.h"
#include "runtime/python/api.h"
#include "runtime/python/exception.h"
#include "runtime/python/lines.h"
#include "runtime/python/stack.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

__attribute__((weak, visibility("default"))) const char *Py_GetVersion(void);

enum { LONGEST_VERSION = 32 };

static void (*free_code)(void *code);
static bool is_found, is_opened_later;

/* In the module LIBRARY, which is signal-safe, or with NULL anywhere. */
static uintptr_t find(const char *name, void *library)
{
    const struct module *module = library;
    if (!module)
        return (uintptr_t)dlsym(RTLD_DEFAULT, name);
    const Elf64_Sym *symbol = exports_find(
        &(struct link_map){.l_addr = module->bias, .l_ld = (Elf64_Dyn *)module->dynamic}, name);
    return symbol ? module->bias + symbol->st_value : 0;
}

/* Only the interpreter knows when an address stops meaning what it did. */
static void forget_and_free_code(void *code)
{
    python_lines_forget((uintptr_t)code);
    free_code(code);
    python_queue_startup();
}

static bool open_interpreter(struct module *library, int minor)
{
    struct cpython *python = &interpreter.python;
    python->runtime = find("_PyRuntime", library);
    python->code_type = find("PyCode_Type", library);
    python_landmarks.loop = find("_PyEval_EvalFrameDefault", library);
    interpreter.own_thread = (uintptr_t(*)(void))find("PyGILState_GetThisThreadState", library);
    interpreter.module = library ? library : modules_find(python_landmarks.loop, SEARCH_FULLY);
    return interpreter.own_thread && interpreter.module &&
           cpython_open(python, &(struct cpython_reader){.python = python}, minor);
}

/* MINOR is 0 unless VERSION is a release of Python 3. */
static void begin_reading(struct module *library, const char *version, int minor)
{
    struct python_record *record = SEGMENT_ADD(recorder_segment, python);
    if (!record)
        return;
    record->version = segment_add_text(recorder_segment, version);
    if (!open_interpreter(library, minor) || !python_api_find(find, library) ||
        !python_lines_begin())
        return;
    python_landmarks.shares_module = !cpython_is_interpreter(interpreter.module->path);

    void (**slot)(void *) =
        (void (**)(void *))(interpreter.python.code_type + interpreter.python.layout.type_dealloc);
    free_code = *slot;
    __atomic_store_n(slot, forget_and_free_code, __ATOMIC_RELEASE);
    record->readable = true;
    __atomic_store_n(&interpreter.is_read, true, __ATOMIC_RELEASE);
    __atomic_store_n(&unwind_interpreted, python_unwind, __ATOMIC_RELEASE);
}

static void look_in_library(struct module *library)
{
    enum { FINAL = 0xf0 };
    if (!recorder_is_this_process() || !memory_is_readable(library->dynamic, sizeof(Elf64_Dyn)) ||
        !find("Py_GetVersion", library) || __atomic_exchange_n(&is_found, true, __ATOMIC_RELAXED))
        return;
    uint32_t release = cpython_version(&(struct cpython_reader){0}, find, library);
    char version[LONGEST_VERSION];
    struct safe_text text = safe_text_on(version, sizeof version);
    safe_put_integer(&text, release ? release >> 24 : 3);
    safe_put(&text, release ? "." : ".8 or older");
    if (release)
        safe_put_integer(&text, (uint8_t)(release >> 16));
    is_opened_later = true;
    begin_reading(library, version,
                  release >> 24 == 3 && (uint8_t)release == FINAL ? (uint8_t)(release >> 16) : 0);
}

/* Recording may start only at MPI_Init, by when the library has been opened. */
static void watch_libraries(void)
{
    modules_on_new = look_in_library;
    for (const struct link_map *object = _r_debug.r_map; object; object = object->l_next) {
        const Elf64_Sym *symbol = exports_find(object, "Py_GetVersion");
        struct module *library =
            symbol ? modules_find(object->l_addr + symbol->st_value, SEARCH_FULLY) : NULL;
        if (library)
            look_in_library(library);
    }
}

static void look_in_program(void)
{
    char version[LONGEST_VERSION];
    struct safe_text text = safe_text_on(version, sizeof version);
    safe_put(&text, Py_GetVersion());
    version[strcspn(version, " ")] = '\0';
    bool is_release = !version[strspn(version, "0123456789.+")] && strncmp(version, "3.", 2) == 0;
    python_at_startup(python_watch_exceptions);
    begin_reading(NULL, version, is_release ? (int)strtol(version + 2, NULL, 10) : 0);
}

static void stop_reading(void)
{
    unwind_interpreted = NULL;
    interpreter.is_read = false;
}

int python_close_library(int (*unload)(void *library), void *library)
{
    if (is_opened_later && interpreter.is_read)
        dlopen(interpreter.module->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
    int result = unload(library);
    /* It may have been noticed only as its destructors ran. */
    int saved = errno;
    if (is_opened_later && interpreter.is_read &&
        !memory_holds(interpreter.module->marker, interpreter.module->mark))
        stop_reading();
    errno = saved;
    return result;
}

static void find_landmarks(void)
{
    struct python_landmarks *marks = &python_landmarks;
    marks->is_shown = safe_is_on(getenv("RANKWISE_PYTHON_INTERNALS"));
    marks->awaits_gil = (uintptr_t)dlsym(RTLD_NEXT, "pthread_cond_timedwait");
    marks->awaits_lock[0] = (uintptr_t)dlsym(RTLD_NEXT, "sem_wait");
    marks->awaits_lock[1] = (uintptr_t)dlsym(RTLD_NEXT, "sem_timedwait");
    if (!(marks->awaits_lock[2] = (uintptr_t)dlsym(RTLD_NEXT, "sem_clockwait")))
        dlerror(); /* the program must not find our failed lookup there */
}

static void start(void)
{
    find_landmarks();
    if (Py_GetVersion)
        look_in_program();
    else if (recorder_segment->rank.flags & RANK_WRAPS_MPI) /* only that library wraps dlclose */
        watch_libraries();
}

RECORDER_PART(python) = {.name = "python", .start = start, .forked = stop_reading};
