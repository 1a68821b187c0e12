/* Following LLVM's and Intel's OpenMP through OMPT. Its types are those of the OpenMP 5.0
 * standard, declared here since gcc has no header for them. */
#include "runtime/openmp/regions.h"

#include <dlfcn.h>
#include <stdlib.h>

union ompt_data {
    uint64_t value;
    void *pointer;
};

typedef void ompt_function(void);
typedef ompt_function *ompt_lookup(const char *name);

struct ompt_tool {
    int (*initialize)(ompt_lookup *lookup, int device, union ompt_data *data);
    void (*finalize)(union ompt_data *data);
    union ompt_data data;
};

enum { SCOPE_BEGIN = 1, MUTEX_CRITICAL = 5, MUTEX_ORDERED = 7, TASK_INITIAL = 1 };

static void on_parallel_begin(union ompt_data *task, const void *frame, union ompt_data *parallel,
                              unsigned threads, int flags, const void *return_address)
{
    (void)task, (void)frame, (void)threads, (void)flags;
    parallel->value = region_begin(return_address ? (uintptr_t)return_address - 1 : 0);
}

static void on_parallel_end(union ompt_data *parallel)
{
    if (parallel->value)
        region_end((uint32_t)parallel->value);
}

static RECORDER_TLS int own_number;

static int give_number(void)
{
    return own_number;
}

/* A worker hears of its last barrier's end, and of this one, only as the next region begins. */
static void on_implicit_task(int endpoint, union ompt_data *parallel, union ompt_data *task,
                             unsigned threads, unsigned number, int flags)
{
    (void)threads;
    if (flags & TASK_INITIAL)
        return;
    if (endpoint == SCOPE_BEGIN && (task->value = parallel->value)) {
        own_number = (int)number;
        member_begin((uint32_t)parallel->value, give_number);
    } else if (endpoint != SCOPE_BEGIN && task->value) {
        member_end();
    }
}

/* The end of a region's last barrier comes with no PARALLEL, and no work follows it. */
static void on_wait(int kind, int endpoint, const union ompt_data *parallel,
                    const union ompt_data *task)
{
    (void)kind;
    if (endpoint == SCOPE_BEGIN)
        member_pause();
    else if (parallel || !task || !task->value)
        member_resume();
}

/* A test of a lock that fails is never followed by its acquiring. */
static void on_acquire(int kind)
{
    if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        member_pause();
}

static void on_acquired(int kind)
{
    if (kind == MUTEX_CRITICAL || kind == MUTEX_ORDERED)
        member_resume();
}

static int initialize(ompt_lookup *lookup, int device, union ompt_data *data)
{
    /* Each takes only the leading arguments that it needs. */
    static const struct {
        int event;
        ompt_function *callback;
    } callbacks[] = {{3, (ompt_function *)on_parallel_begin},
                     {4, (ompt_function *)on_parallel_end},
                     {5, member_note_task},
                     {7, (ompt_function *)on_implicit_task},
                     {16, (ompt_function *)on_wait},
                     {26, (ompt_function *)on_acquire},
                     {27, (ompt_function *)on_acquired}};
    (void)device, (void)data;
    int (*set)(int, ompt_function *) = (int (*)(int, ompt_function *))lookup("ompt_set_callback");
    for (size_t i = 0; set && i < sizeof callbacks / sizeof *callbacks; i++)
        set(callbacks[i].event, callbacks[i].callback);
    return set != NULL;
}

static void finalize(union ompt_data *data)
{
    (void)data;
}

RECORDER_EXPORT struct ompt_tool *ompt_start_tool(unsigned version, const char *library);

/* The library takes one tool, and the user's own comes first. ThreadSanitizer brings one. */
struct ompt_tool *ompt_start_tool(unsigned version, const char *library)
{
    static struct ompt_tool tool = {initialize, finalize, {0}};
    __typeof__(ompt_start_tool) *next = (__typeof__(next))dlsym(RTLD_NEXT, "ompt_start_tool");
    dlerror();
    struct ompt_tool *theirs = next ? next(version, library) : NULL;
    if (theirs || getenv("OMP_TOOL_LIBRARIES") || recorder_past_sanitizer("malloc"))
        return theirs;
    return recorder_segment && recorder_is_on("openmp") ? &tool : NULL;
}
