/* The run's folder, and saving where there is no supervisor. Signal-safe. */
#include "runtime/core/core.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/records/handover.h"
#include "rundir/records/stored.h"
#include "runtime/core/deadline.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

char core_supervisor[108];
struct run core_run;

static uint32_t busy;
static RECORDER_TLS bool holding;

/* strerror is not signal-safe. */
static const char *describe_cause(int cause)
{
    switch (cause) {
    case ENOSPC:
        return "the disk is full";
    case EDQUOT:
        return "the disk quota is used up";
    case EFBIG:
        return "it would exceed the limit on file size";
    case EROFS:
        return "the file system is read-only";
    case EACCES:
    case EPERM:
        return "permission denied";
    case ETIMEDOUT:
        return "the file system does not answer";
    case ENOTDIR:
        return "part of the path is not a folder";
    default:
        return "it cannot be written";
    }
}

static void warn_unwritable(int cause)
{
    static bool warned;
    char bytes[768];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_join(&text, cause == ETIMEDOUT ? "gave up waiting for " : "nothing is saved in ",
              core_run.folder, NULL);
    if (!warned)
        recorder_warn(text.bytes, describe_cause(cause));
    warned = true;
}

/* Gives up rather than hang: the holder may be the very code that this handler interrupted. */
static bool take_turn(void)
{
    enum { TIMEOUT_MS = 6000 };
    for (int waited_ms = 0; !holding && waited_ms < TIMEOUT_MS; waited_ms++) {
        if (!__atomic_exchange_n(&busy, 1, __ATOMIC_ACQUIRE)) {
            holding = true;
            recorder_inside++;
            return true;
        }
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return false;
}

static void end_turn(void)
{
    recorder_inside--;
    __atomic_store_n(&busy, 0, __ATOMIC_RELEASE);
    holding = false;
}

static bool saves_itself(const struct segment *segment)
{
    return !(segment->rank.flags & RANK_SUPERVISED);
}

static char part_name[sizeof recorder_segment->rank.host + 16];
static bool folder_wanted, folder_open;
static int (*folder_work)(const char *folder);

/* Returns 0 or an errno, as do the next two. */
static int open_folder(void)
{
    const struct segment *segment = recorder_segment;
    if (folder_open)
        return run_follow(&core_run) == RUN_LOST ? errno : 0;
    struct safe_text part = safe_text_on(part_name, sizeof part_name);
    safe_join(&part, segment->rank.host, "-r", NULL);
    safe_put_integer(&part, segment->rank.rank);
    folder_open = run_open(&core_run, saves_itself(segment) ? part_name : NULL) == 0;
    return folder_open ? 0 : errno;
}

static int work_in_folder(void)
{
    int error = open_folder();
    return error ? error : folder_work(core_run.folder);
}

static int save_profile(void)
{
    int error = open_folder();
    if (!error && stored_save(&core_run, part_name, &recorder_segment, 1, SAVE_QUICKLY) < 0)
        return errno;
    return error;
}

int recorder_in_folder(int (*work)(const char *folder))
{
    enum { TIMEOUT_S = 5 };
    if (!recorder_is_this_process() || !*core_run.folder || !take_turn())
        return EAGAIN;
    int saved = errno;
    segment_check(recorder_segment);
    folder_wanted = true;
    folder_work = work;
    int error = deadline_run(work_in_folder, TIMEOUT_S, LATE_CANCEL);
    end_turn();
    errno = saved;
    return error;
}

void recorder_keep(void)
{
    folder_wanted = true;
}

/* A helper program that merely links MPI leaves nothing behind. */
static bool is_worth_saving(const struct segment *segment)
{
    return segment->rank.flags & RANK_MPI_STARTED || segment_count(segment, TABLE_zone) ||
           folder_wanted;
}

/* A save that is late goes on after the rank has ended, so a slow file system loses nothing. */
static void save(struct segment *segment)
{
    enum { TIMEOUT_S = 10, SLOWEST_BYTES_PER_S = 10 << 20 };
    if (!take_turn())
        return;
    segment_measure(segment);
    if (saves_itself(segment) && is_worth_saving(segment) && *core_run.folder) {
        uint64_t bytes = segment_count(segment, TABLE_timeline) * sizeof(struct timeline_record);
        int error = deadline_run(save_profile, TIMEOUT_S + (int64_t)(bytes / SLOWEST_BYTES_PER_S),
                                 LATE_FINISH);
        if (error)
            warn_unwritable(error);
    }
    end_turn();
}

/* Lets the supervisor save where every rank is before the launcher hears of this failure. */
static void wait_for_release(void)
{
    enum { TIMEOUT_S = 60 };
    static bool waited;
    if (waited)
        return;
    int saved = errno;
    recorder_inside++;
    struct pollfd release = {.fd = handover_connect(core_supervisor), .events = POLLIN};
    if (release.fd >= 0) {
        int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + TIMEOUT_S * 1000000000LL;
        shutdown(release.fd, SHUT_WR);
        while (poll(&release, 1, 1000) <= 0 && clock_ns(CLOCK_MONOTONIC) < end_ns)
            continue;
        close(release.fd);
    }
    waited = true;
    recorder_inside--;
    errno = saved;
}

struct ending {
    enum rank_state state;
    int status;
};

static void end_and_save(void *argument)
{
    const struct ending *ending = argument;
    int saved = errno;
    CALL_PARTS(end, ending->state, ending->status);
    segment_end(recorder_segment, ending->state, ending->status);
    save(recorder_segment);
    errno = saved;
}

void recorder_end(enum rank_state state, int status)
{
    struct segment *segment = recorder_segment;
    if (!recorder_is_this_process())
        return;
    segment_check(segment);
    /* The launcher answers a failure, such as MPI_Abort, with SIGTERM for this rank too. */
    if (segment->rank.state != RANK_RUNNING && segment->rank.status != 0 &&
        state == RANK_SIGNALLED && status == SIGTERM)
        return;
    recorder_on_own_stack(end_and_save, &(struct ending){state, status});
    if (status != 0 && !saves_itself(segment) && !(segment->rank.flags & RANK_MPI_FINISHED))
        wait_for_release();
}

bool core_saved_nothing(void)
{
    struct segment *segment = recorder_segment;
    return recorder_is_this_process() && saves_itself(segment) && !is_worth_saving(segment);
}
