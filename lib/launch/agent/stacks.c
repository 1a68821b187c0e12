/* Asking the node's ranks where they are, and keeping that as they are ended. */
#include "launch/agent/node.h"

#include "common/memory.h"
#include "common/process.h"
#include "rundir/live/pace.h"
#include "rundir/records/view.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool can_answer(const struct member *member)
{
    return member_is_running(member) && member->segment->rank.flags & RANK_RECORDED;
}

static bool is_paused_or_gone(pid_t pid)
{
    return strchr("TtZX", process_state(pid)) != NULL;
}

static bool await_stacks(const struct member *member, double deadline)
{
    static const struct timespec glance = {.tv_nsec = 25000000};
    struct segment *segment = member->segment;
    /* A debugger also pauses it for a moment at each signal that it passes on. */
    for (int paused = 0; can_answer(member) && paused < 3;) {
        uint32_t answered = __atomic_load_n(&segment->stacks_answered, __ATOMIC_ACQUIRE);
        if (answered == segment->stacks_asked)
            break;
        if (pace_now() >= deadline)
            return false;
        if (syscall(SYS_futex, &segment->stacks_answered, FUTEX_WAIT, answered, &glance) < 0 &&
            errno == ETIMEDOUT)
            paused = is_paused_or_gone(segment->rank.pid) ? paused + 1 : 0;
    }
    return true;
}

static bool await_all_stacks(const struct node *node, double timeout_s)
{
    double deadline = pace_now() + timeout_s;
    bool all = true;
    EACH_MEMBER (node, member)
        all &= await_stacks(member, deadline);
    return all;
}

void node_take_stacks(struct node *node)
{
    EACH_MEMBER (node, member) {
        if (can_answer(member)) {
            __atomic_add_fetch(&member->segment->stacks_asked, 1, __ATOMIC_RELEASE);
            syscall(SYS_futex, &member->segment->stacks_asked, FUTEX_WAKE, INT_MAX);
        }
    }
    if (await_all_stacks(node, 0.1))
        return;
    node_save(node, false); /* A SIGKILL may not wait for the slow ones. */
    await_all_stacks(node, 1.5);
}

/* As ranks die, the calls that the others wait in fail or return, and the evidence would go. */
static const enum table waiting_tables[] = {TABLE_activity, TABLE_request, TABLE_comm, TABLE_stack};

struct frozen {
    double at;
    uint32_t segment_serial;
    struct {
        void *records;
        size_t size;
    } tables[COUNT_OF(waiting_tables)];
};

/* A rank that lives on for longer than this has a story of its own. */
static const double FROZEN_S = 5;

static bool is_frozen(const struct member *member)
{
    const struct frozen *frozen = member->frozen;
    return frozen && pace_now() - frozen->at < FROZEN_S &&
           frozen->segment_serial == member->news.segment_serial;
}

/* Through a view, which checks what a wild program may have overwritten. */
static void *table_of(const struct member *member, enum table table, size_t *size)
{
    struct view view;
    view_segment(&view, member->segment);
    *size = (size_t)view.tables[table].count * table_shapes[table].record_size;
    return (void *)view.tables[table].records;
}

static void freeze(struct member *member)
{
    if (!member->frozen)
        member->frozen = xcalloc(1, sizeof *member->frozen);
    struct frozen *frozen = member->frozen;
    frozen->at = pace_now();
    frozen->segment_serial = member->news.segment_serial;
    for (size_t i = 0; i < COUNT_OF(waiting_tables); i++) {
        const void *records = table_of(member, waiting_tables[i], &frozen->tables[i].size);
        size_t size = frozen->tables[i].size;
        frozen->tables[i].records = xreallocarray(frozen->tables[i].records, size + 1, 1);
        memcpy(frozen->tables[i].records, records, size);
    }
}

void node_freeze(struct node *node)
{
    bool needed = false;
    EACH_MEMBER (node, member)
        needed |= member_is_running(member) && !is_frozen(member);
    if (!needed)
        return;
    node_take_stacks(node);
    EACH_MEMBER (node, member)
        if (member_is_running(member) && !is_frozen(member))
            freeze(member);
}

void member_thaw(struct member *member)
{
    if (!member->stopped_at || !is_frozen(member) ||
        member->segment->rank.flags & RANK_MPI_FINISHED)
        return;
    for (size_t i = 0; i < COUNT_OF(waiting_tables); i++) {
        size_t size, kept = member->frozen->tables[i].size;
        void *records = table_of(member, waiting_tables[i], &size);
        if (kept && kept <= size) {
            memset(records, 0, size);
            memcpy(records, member->frozen->tables[i].records, kept);
        }
    }
}
