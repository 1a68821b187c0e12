/* A whole recorder, as share/doc/internals/recorders.md describes one. It notes where getppid is
 * called. A real one would count into a table of its own, where this one prints. */
#include "common/sigsafe/safe_text.h"
#include "runtime/core/next.h"
#include "runtime/unwind/callpath.h"

#include <sys/types.h>

struct example_thread {
    uint32_t last_path;
};

static const struct recorder_part example_part;

static void print_path(uint32_t id)
{
    char bytes[256];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_put(&text, "path");
    for (; id; id = SEGMENT_RECORDS(recorder_segment, callpath)[id - 1].parent) {
        safe_put(&text, " ");
        safe_put_integer(&text, id);
    }
    safe_put(&text, "\n");
    recorder_write_stderr(bytes, text.length);
}

WRAP(pid_t, getppid, void)
{
    /* NULL if the recorder is off, and in a forked child. */
    struct example_thread *state = recorder_state(recorder_self, &example_part);
    if (state && !recorder_inside) {
        state->last_path = callpath_take(NULL, 32);
        print_path(state->last_path);
    }
    return WRAPPED(getppid)();
}

static void start(void)
{
    recorder_warn("started", NULL);
}

static void begin_thread(struct recorder_thread *self)
{
    *(struct example_thread *)recorder_state(self, &example_part) = (struct example_thread){0};
    recorder_warn("thread", NULL);
}

static void forked(void)
{
    recorder_warn("forked", NULL);
}

static void end(enum rank_state state, int status)
{
    (void)state, (void)status;
    recorder_warn("ended", NULL);
}

RECORDER_PART(example) = {.name = "example",
                          .state_size = sizeof(struct example_thread),
                          .start = start,
                          .begin_thread = begin_thread,
                          .forked = forked,
                          .end = end};
