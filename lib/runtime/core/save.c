/* The run's folder, and saving where there is no supervisor. Signal-safe. */
#include "runtime/core/core.h"

#include "common/sigsafe/clock.h"
#include "common/sigsafe/folder.h"
#include "common/sigsafe/safe_text.h"
#include "rundir/records/handover.h"
#include "rundir/records/stored.h"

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

void recorder_warn(const char *text, const char *detail)
{
    int saved = errno;
    char bytes[1024];
    struct safe_text line = safe_text_on(bytes, sizeof bytes - 1);
    safe_put(&line, "rankwise: ");
    if (recorder_segment) {
        safe_put(&line, "rank ");
        safe_put_integer(&line, recorder_segment->rank.rank);
        safe_put(&line, ": ");
    }
    safe_join(&line, text, detail ? ": " : NULL, detail, NULL);
    bytes[line.length] = '\n';
    recorder_inside++;
    write_all(STDERR_FILENO, bytes, line.length + 1);
    recorder_inside--;
    errno = saved;
}

/* strerror is not signal-safe. */
static const char *describe_cause(int cause)
{
    switch (cause) {
    case ENOSPC:
        return "the disk is full";
    case EDQUOT:
        return "the disk quota is used up";
    case EFBIG:
        return "it would pass the limit on file size";
    case EROFS:
        return "the file system is read-only";
    case EACCES:
    case EPERM:
        return "permission denied";
    case ENOTDIR:
        return "part of the path is not a folder";
    default:
        return "it cannot be written";
    }
}

static void warn_unwritable(void)
{
    static bool warned;
    char bytes[768];
    struct safe_text text = safe_text_on(bytes, sizeof bytes);
    safe_join(&text, "nothing is saved in ", core_run.folder, NULL);
    if (!warned)
        recorder_warn(text.bytes, describe_cause(errno));
    warned = true;
}

/* Gives up rather than hang: the holder may be the very code that this handler interrupted. */
static bool take_turn(void)
{
    enum { PATIENCE_MS = 5000 };
    for (int waited_ms = 0; !holding && waited_ms < PATIENCE_MS; waited_ms++) {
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
static enum { FOLDER_UNTRIED, FOLDER_OPEN, FOLDER_FAILED } folder_state;

static bool open_folder(const struct segment *segment)
{
    if (folder_state == FOLDER_UNTRIED && *core_run.folder) {
        struct safe_text part = safe_text_on(part_name, sizeof part_name);
        safe_join(&part, segment->rank.host, "-r", NULL);
        safe_put_integer(&part, segment->rank.rank);
        bool opened = run_open(&core_run, saves_itself(segment) ? part_name : NULL) == 0;
        folder_state = opened ? FOLDER_OPEN : FOLDER_FAILED;
        if (!opened && saves_itself(segment))
            warn_unwritable();
    }
    return folder_state == FOLDER_OPEN;
}

const char *recorder_folder(void)
{
    int saved = errno;
    if (recorder_segment && folder_state == FOLDER_UNTRIED && take_turn()) {
        open_folder(recorder_segment);
        end_turn();
    }
    errno = saved;
    return folder_state == FOLDER_OPEN ? core_run.folder : NULL;
}

/* A helper program that merely links MPI leaves nothing behind. */
static bool is_worth_saving(const struct segment *segment)
{
    return segment->rank.flags & RANK_MPI_STARTED || segment_count(segment, TABLE_zone) ||
           folder_state == FOLDER_OPEN;
}

/* A child of vfork shares our memory, and ran no fork handler. */
static struct segment *own_segment(void)
{
    struct segment *segment = recorder_segment;
    return segment && segment->rank.pid == getpid() ? segment : NULL;
}

void recorder_save(void)
{
    int saved = errno;
    struct segment *segment = own_segment();
    if (segment && take_turn()) {
        segment_measure(segment);
        if (saves_itself(segment) && is_worth_saving(segment) && open_folder(segment) &&
            stored_save(&core_run, part_name, &segment, 1, SAVE_QUICKLY) < 0)
            warn_unwritable();
        end_turn();
    }
    errno = saved;
}

/* Lets the supervisor save where every rank is before the launcher hears of this failure. */
static void wait_for_release(void)
{
    enum { PATIENCE_S = 60 };
    static bool waited;
    if (waited)
        return;
    int saved = errno;
    recorder_inside++;
    struct pollfd release = {.fd = handover_connect(core_supervisor), .events = POLLIN};
    if (release.fd >= 0) {
        int64_t end_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_S * 1000000000LL;
        shutdown(release.fd, SHUT_WR);
        while (poll(&release, 1, 1000) <= 0 && clock_ns(CLOCK_MONOTONIC) < end_ns)
            continue;
        close(release.fd);
    }
    waited = true;
    recorder_inside--;
    errno = saved;
}

void recorder_end(enum rank_state state, int status)
{
    struct segment *segment = own_segment();
    if (!segment)
        return;
    /* The launcher answers a failure, such as MPI_Abort, with SIGTERM for this rank too. */
    if (segment->rank.state != RANK_RUNNING && segment->rank.status != 0 &&
        state == RANK_SIGNALLED && status == SIGTERM)
        return;
    CALL_PARTS(end, state, status);
    segment_end(segment, state, status);
    recorder_save();
    if (status != 0 && !saves_itself(segment) && !(segment->rank.flags & RANK_MPI_FINISHED))
        wait_for_release();
}

bool core_saved_nothing(void)
{
    struct segment *segment = own_segment();
    return segment && saves_itself(segment) && !is_worth_saving(segment);
}
