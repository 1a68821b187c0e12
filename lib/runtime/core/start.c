/* Starting to record, and stopping in a forked child. */
#include "runtime/core/core.h"

#include "common/sigsafe/safe_text.h"
#include "launch/placement/placement.h"
#include "rundir/records/handover.h"
#include "runtime/core/old_glibc.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static pthread_mutex_t start_lock = PTHREAD_MUTEX_INITIALIZER;
static bool over; /* this process has had its one attempt */
static bool refused[START_FOR_MPI + 1];

static void describe_process(struct segment *segment, const struct placement *placement)
{
    struct rank_record *rank = &segment->rank;
    rank->rank = placement->rank;
    rank->ranks = placement->ranks;
    rank->flags |= RANK_RECORDED | (&core_wraps_mpi ? RANK_WRAPS_MPI : 0);

    char program[PATH_MAX] = "", command[1024];
    if (readlink("/proc/self/exe", program, sizeof program - 1) > 0)
        rank->program = segment_add_text(segment, program);
    size_t length = safe_read_proc(rank->pid, "cmdline", command, sizeof command);
    for (size_t i = 0; i + 1 < length; i++)
        if (!command[i])
            command[i] = ' ';
    rank->command = segment_add_text(segment, command);
}

static uint64_t timeline_bytes(void)
{
    enum { MOST_MIB = 1 << 16 };
    int64_t mebibytes = safe_number(getenv("RANKWISE_TRACE_MB"));
    return mebibytes > 0 ? (uint64_t)MIN(mebibytes, MOST_MIB) << 20 : 0;
}

/* NULL if there is no supervisor within reach; the runtime then does its own saving. */
static struct segment *create_supervised(const struct placement *placement)
{
    const char *name = getenv("RANKWISE_SUPERVISOR");
    int fd, socket = name ? handover_connect(name) : -1;
    if (socket < 0)
        return NULL;
    struct safe_text kept = safe_text_on(core_supervisor, sizeof core_supervisor);
    safe_put(&kept, name);
    struct segment *segment = segment_create_traced(&fd, timeline_bytes());
    if (segment) {
        describe_process(segment, placement);
        segment->rank.flags |= RANK_SUPERVISED;
        segment_label(segment, fd);
        if (handover_send(socket, fd, "", 1) < 0)
            segment->rank.flags &= ~RANK_SUPERVISED;
        close(fd);
    }
    close(socket);
    return segment;
}

/* Zones that were open at the fork still close in the child, into memory that is now its own. */
static void stop_in_child(void)
{
    struct segment *segment = recorder_segment;
    if (!segment)
        return;
    int saved = errno;
    recorder_segment = NULL;
    if (recorder_self)
        core_take_stack_back(recorder_self);
    recorder_self = NULL;
    CALL_PARTS(forked);
    segment_disown(segment);
    errno = saved;
}

static void start(void)
{
    core_bypass_sanitizer();
    core_pid = getpid();
    struct placement placement = launcher_placement();
    if (glibc_is_too_old()) {
        if (placement.rank == 0)
            recorder_warn("nothing is recorded", "this program's glibc is older than 2.28");
        return;
    }
    struct segment *segment = create_supervised(&placement);
    if (!segment && (segment = segment_create_traced(NULL, timeline_bytes())))
        describe_process(segment, &placement);
    if (!segment || core_prepare_threads(core_choose_parts()) < 0 ||
        pthread_atfork(NULL, NULL, stop_in_child) != 0) {
        recorder_warn("cannot record this run", strerror(errno));
        return;
    }
    /* A crash needs these, and may come of having run out of address space. */
    segment_reach(segment, TABLE_module, 0);
    segment_reach(segment, TABLE_stop, 0);
    core_prepare_saving(&placement);
    __atomic_store_n(&recorder_segment, segment, __ATOMIC_RELEASE);
    CALL_PARTS(start);
}

bool recorder_start(enum start_reason reason)
{
    if (recorder_inside || refused[reason] || __atomic_load_n(&over, __ATOMIC_ACQUIRE))
        return recorder_segment;
    int saved = errno;
    recorder_inside++;
    pthread_mutex_lock(&start_lock);
    if (!over && !(refused[reason] = !core_is_wanted(reason))) {
        start();
        __atomic_store_n(&over, true, __ATOMIC_RELEASE);
    }
    pthread_mutex_unlock(&start_lock);
    recorder_inside--;
    recorder_thread();
    errno = saved;
    return recorder_segment;
}

__attribute__((constructor)) static void start_on_loading(void)
{
    recorder_start(START_ON_LOADING);
}
