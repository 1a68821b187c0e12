#include "runtime/python/api.h"

#include "runtime/python/lines.h"

enum { MOST_TASKS = 4 };

struct python_api python_api;
static void (*tasks[MOST_TASKS])(void);
static size_t task_count;

bool python_api_find(uintptr_t (*find)(const char *name, void *context), void *context)
{
    bool found = (python_api.none = (void *)find("_Py_NoneStruct", context));
#define FIND(result, name, ...) found = found && (python_api.name = (void *)find(#name, context));
    PYTHON_FUNCTIONS(FIND, )
    return found;
}

void python_at_startup(void (*task)(void))
{
    if (task_count < MOST_TASKS)
        tasks[task_count++] = task;
}

/* Before 3.12, an import must not begin in the middle of importlib's own locking. */
static bool can_import(void)
{
    const struct cpython_reader reader = {.python = &interpreter.python};
    struct cpython_cursor cursor = cpython_begin(&reader, interpreter.own_thread());
    struct python_line line = {0};
    for (struct cpython_frame frame; !line.key && cpython_next(&reader, &cursor, &frame);)
        line = python_line_of(&reader, &frame);
    return line.key && !line.imports;
}

static int run_tasks(void *unused)
{
    enum { MOST_TRIES = 1 << 16 };
    static unsigned tries;
    if (!interpreter.is_read)
        return 0;
    if (!can_import()) {
        if (++tries < MOST_TRIES)
            python_api.Py_AddPendingCall(run_tasks, unused);
        return 0;
    }
    for (size_t i = 0; i < task_count; i++) {
        tasks[i]();
        python_api.PyErr_Clear();
    }
    return 0;
}

void python_queue_startup(void)
{
    static bool queued;
    if (!__atomic_load_n(&queued, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&queued, true, __ATOMIC_RELAXED))
        python_api.Py_AddPendingCall(run_tasks, NULL);
}
