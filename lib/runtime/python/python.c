/* Finding the interpreter. A program that has none pays for one symbol that the loader lacks. */
#include "common/sigsafe/safe_text.h"
#include "runtime/core/recorder.h"
#include "runtime/python/api.h"
#include "runtime/python/exception.h"
#include "runtime/python/lines.h"
#include "runtime/python/stack.h"

#include <dlfcn.h>
#include <stdlib.h>

__attribute__((weak, visibility("default"))) const char *Py_GetVersion(void);

static void (*free_code)(void *code);

static uintptr_t find(const char *name)
{
    return (uintptr_t)dlsym(RTLD_DEFAULT, name);
}

/* Only the interpreter knows when an address stops meaning what it did. */
static void forget_and_free_code(void *code)
{
    python_lines_forget((uintptr_t)code);
    free_code(code);
    python_queue_startup();
}

static bool open_interpreter(const char *version)
{
    struct cpython *python = &interpreter.python;
    python->runtime = find("_PyRuntime");
    python->code_type = find("PyCode_Type");
    python_landmarks.loop = find("_PyEval_EvalFrameDefault");
    interpreter.own_thread = (uintptr_t(*)(void))find("PyGILState_GetThisThreadState");
    interpreter.module = modules_find(python_landmarks.loop, SEARCH_FULLY);
    bool is_release = !version[strspn(version, "0123456789.+")];
    return is_release && strncmp(version, "3.", 2) == 0 && interpreter.own_thread &&
           interpreter.module &&
           cpython_open(python, &(struct cpython_reader){.python = python},
                        (int)strtol(version + 2, NULL, 10));
}

static void find_landmarks(void)
{
    struct python_landmarks *marks = &python_landmarks;
    const char *shown = getenv("RANKWISE_PYTHON_INTERNALS");
    marks->is_shown = safe_number(shown) > 0;
    marks->shares_module = !cpython_is_interpreter(interpreter.module->path);
    marks->awaits_gil = (uintptr_t)dlsym(RTLD_NEXT, "pthread_cond_timedwait");
    marks->awaits_lock[0] = (uintptr_t)dlsym(RTLD_NEXT, "sem_wait");
    marks->awaits_lock[1] = (uintptr_t)dlsym(RTLD_NEXT, "sem_timedwait");
    marks->awaits_lock[2] = (uintptr_t)dlsym(RTLD_NEXT, "sem_clockwait");
}

static void start(void)
{
    struct python_record *record = Py_GetVersion ? SEGMENT_ADD(recorder_segment, python) : NULL;
    if (!record)
        return;
    char version[32];
    struct safe_text text = safe_text_on(version, sizeof version);
    safe_put(&text, Py_GetVersion());
    version[strcspn(version, " ")] = '\0';
    record->version = segment_add_text(recorder_segment, version);
    if (!open_interpreter(version) || !python_api_find() || !python_lines_begin())
        return;
    find_landmarks();
    python_at_startup(python_watch_exceptions);

    void (**slot)(void *) =
        (void (**)(void *))(interpreter.python.code_type + interpreter.python.layout.type_dealloc);
    free_code = *slot;
    __atomic_store_n(slot, forget_and_free_code, __ATOMIC_RELEASE);
    record->readable = true;
    __atomic_store_n(&interpreter.is_read, true, __ATOMIC_RELEASE);
    __atomic_store_n(&unwind_interpreted, python_unwind, __ATOMIC_RELEASE);
}

static void forked(void)
{
    unwind_interpreted = NULL;
    interpreter.is_read = false;
}

RECORDER_PART(python) = {.name = "python", .start = start, .forked = forked};
