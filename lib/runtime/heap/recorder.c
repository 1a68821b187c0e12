/* When the heap is recorded. */
#include "common/sigsafe/safe_text.h"
#include "runtime/core/valgrind.h"
#include "runtime/heap/count.h"
#include "runtime/heap/guard.h"
#include "runtime/heap/look.h"
#include "runtime/heap/redirect.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

void __sanitizer_set_death_callback(void (*callback)(void)) __attribute__((weak));

/* A guarded block must never reach another allocator's free. */
static bool gets_every_free(void)
{
    Dl_info info;
    return dladdr(dlsym(RTLD_DEFAULT, "free"), &info) && strstr(info.dli_fname, "librankwise");
}

static void start(void)
{
    bool wants_guard = safe_is_on(getenv("RANKWISE_GUARD_HEAP"));
    bool is_checked_already = __sanitizer_set_death_callback || valgrind_is_running();
    if (is_checked_already)
        return;
    count_start();
    redirect_mappings();
    bool has_own_operators = redirect_operators();
    if (wants_guard && !has_own_operators && gets_every_free())
        guard_start();
    else if (wants_guard)
        recorder_warn("--guard-heap does nothing", "this program has an allocator of its own");
}

static void watch(struct recorder_thread *thread)
{
    /* Once in a round of the threads is enough. */
    static const struct recorder_thread *chosen;
    if (!chosen || !chosen->taken)
        chosen = thread;
    if (thread != chosen || !count_is_on)
        return;
    look_at_heap(false);
    count_allow_spares();
}

static void end(enum rank_state state, int status)
{
    (void)state, (void)status;
    look_at_heap(true);
    guard_check_all();
}

RECORDER_PART(heap) = {
    .name = "heap", .start = start, .forked = count_stop, .watch = watch, .end = end};
