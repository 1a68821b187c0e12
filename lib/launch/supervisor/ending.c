/* How a rank ends: whose doing it was, what that means for the job, and the exit status. */
#include "launch/supervisor/rank.h"

#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "rundir/live/pace.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/view.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <unistd.h>

static struct segment *segment_of(const struct rank *rank)
{
    return recordings_rank(&rank->recordings)->segment;
}

static void note_stop(struct rank *rank, int signal)
{
    rank->news.stop_signal = signal;
    rank->news.stop_unix_ns = clock_ns(CLOCK_REALTIME);
}

/* After a stop that was ordered, Slurm's own copy of the signal may still be on its way. */
static bool was_sent_already(const struct rank *rank, int signal)
{
    const double LATE_S = 5;
    return signal == rank->end_signal && signal == SIGTERM && rank->signalled_at &&
           pace_now() - rank->signalled_at < LATE_S;
}

static bool is_from_within(const struct heard_signal *heard)
{
    return heard->sender && process_descends_from(heard->sender, getpid());
}

void rank_hear_signals(struct rank *rank)
{
    struct heard_signal heard;
    while (signals_read(&rank->signals, &heard)) {
        if (is_from_within(&heard))
            continue;
        sigaddset(&rank->received, heard.number);
        if (signal_means_stop(heard.number) && rank->news.phase == PHASE_RUNNING)
            note_stop(rank, heard.number);
        if (!rank->program && rank->child && signal_means_stop(heard.number))
            kill(rank->child, SIGKILL); /* a debugger that has started nothing yet */
    }
    while (signals_take_missed(&rank->signals, &heard))
        if (rank->program && !is_from_within(&heard) && !was_sent_already(rank, heard.number))
            signal_send(rank->program, &heard);
}

static bool await_signal(int signal)
{
    static const struct timespec timeout = {.tv_nsec = 100000000};
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, signal);
    return sigtimedwait(&only, NULL, &timeout) == signal;
}

/* A signal sent to every process of a job can end the program before it reaches us. */
static void see_who_sent(struct rank *rank, int signal)
{
    bool may_follow = signal_means_stop(signal) || signal == SIGUSR1 || signal == SIGUSR2;
    if (rank->news.stop_signal || rank->end_signal)
        return;
    if (sigismember(&rank->received, signal) || (may_follow && await_signal(signal)))
        note_stop(rank, signal);
}

static void note_warning(struct rank *rank)
{
    int warning = sigismember(&rank->received, SIGUSR1) ? SIGUSR1 : SIGUSR2;
    if (!rank->news.stop_signal && sigismember(&rank->received, warning))
        note_stop(rank, warning);
}

static void judge(struct rank *rank, enum rank_phase phase)
{
    const struct rank_record *record = &segment_of(rank)->rank;
    bool signalled = record->state == RANK_SIGNALLED;
    if (signalled)
        see_who_sent(rank, record->status);
    else if (record->status == EX_TEMPFAIL) /* It has checkpointed, if it was warned to. */
        note_warning(rank);
    rank->news.launcher_died |= record->status && getppid() != rank->launcher;
    bool in_world = (record->flags & (RANK_MPI_STARTED | RANK_ALONE)) == RANK_MPI_STARTED;
    bool needed = !recordings_rank(&rank->recordings)->inner_launch &&
                  (in_world ? record->ranks > 1 : rank->how->ending == END_FOR_ANY_RANK);
    rank->news.phase = phase;
    rank->news.status = signalled ? 128 + record->status : record->status;
    rank->news.ends_job = rank->news.status && needed && rank->how->ending != END_NEVER &&
                          !(record->flags & RANK_MPI_FINISHED);
}

bool rank_note_failing(struct rank *rank)
{
    const struct rank_record *record = &segment_of(rank)->rank;
    /* It may be a script's helper that is failing, and the script may go on. */
    bool is_rank = (record->flags & RANK_MPI_STARTED && record->ranks > 1 &&
                    !recordings_rank(&rank->recordings)->inner_launch) ||
                   record->pid == rank->program;
    if (record->state == RANK_RUNNING || !is_rank || rank->news.phase != PHASE_RUNNING)
        return false;
    judge(rank, PHASE_FAILING);
    return true;
}

static int64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * 1000000000LL + time.tv_usec * 1000LL;
}

static void take_usage(struct rank_record *record, const struct rusage *usage)
{
    record->peak_memory_bytes = MAX(record->peak_memory_bytes, (uint64_t)usage->ru_maxrss * 1024);
    record->user_ns = MAX(record->user_ns, nanoseconds(usage->ru_utime));
    record->system_ns = MAX(record->system_ns, nanoseconds(usage->ru_stime));
}

/* Behind a script, the program's own word stands, unless it was well and the script was not. */
static void end_behind_script(struct segment *segment, int status)
{
    const struct rank_record *record = &segment->rank;
    if (record->state == RANK_RUNNING && status > 128)
        segment_end(segment, RANK_SIGNALLED, status - 128);
    else if (record->state == RANK_RUNNING && !status && !process_state(record->pid))
        segment_end(segment, RANK_SIGNALLED, SIGKILL); /* Any other end would have been seen. */
    else if (record->state == RANK_RUNNING || !record->status ||
             !(record->flags & RANK_MPI_STARTED))
        segment_end(segment, RANK_EXITED, status);
}

void rank_note_end(struct rank *rank)
{
    struct segment *segment = segment_of(rank);
    int status = rank->wait_status;
    bool direct = segment->rank.pid == rank->program;
    /* A launcher may kill a rank that has already said how it fails, as with MPI_Abort. */
    bool said_why = rank->news.phase == PHASE_FAILING && WIFSIGNALED(status) &&
                    (segment->rank.state == RANK_EXITED || WTERMSIG(status) == SIGKILL);
    if (direct && !rank->how->debugger)
        take_usage(&segment->rank, &rank->usage);
    if (said_why)
        rank->wait_status = W_EXITCODE(rank->news.status, 0);
    else if (WIFSIGNALED(status) && (direct || segment->rank.state == RANK_RUNNING))
        segment_end(segment, RANK_SIGNALLED, WTERMSIG(status));
    else if (direct)
        segment_end(segment, RANK_EXITED, WEXITSTATUS(status));
    else
        end_behind_script(segment, process_shell_status(status));
    rank->program = 0;
    judge(rank, PHASE_ENDED);
}

/* A rank outside MPI may be about to print why the job fails. Open MPI 4.1's mpirun can deadlock if
 * ranks in MPI_Finalize die at the same moment as the ones that they wait for. */
static double grace_for(const struct segment *segment)
{
    const double FINALIZING_S = 0.1, WAITING_S = 0.3, COMPUTING_S = 0.7;
    struct view view;
    view_segment(&view, segment);
    VIEW_EACH (&view, activity, activity)
        if (activity->current.call || activity->polled.call)
            return activity->current.call == CALL_Finalize ? FINALIZING_S : WAITING_S;
    return COMPUTING_S;
}

void rank_begin_ending(struct rank *rank, int signal, int status)
{
    double timeout_s =
        rank->how->debugger && !rank->how->attended ? 10 : 1.5; /* for it to die of the signal */
    bool failed_first = rank->news.phase != PHASE_RUNNING;
    /* When Slurm cancels a job, it signals the ranks too. */
    const double SLURM_S = signal == SIGTERM && rank->agent.placement.job >= 0 ? 1 : 0;
    double grace_s = status ? grace_for(segment_of(rank)) : SLURM_S;
    rank->end_signal = signal;
    rank->end_status = failed_first && rank->news.status ? 0 : status;
    if (!failed_first)
        rank->signal_at = pace_now() + grace_s;
    rank->clears_up = status || (rank->how->attended && rank->how->debugger);
    if (rank->clears_up)
        rank->kill_at = pace_now() + grace_s + (failed_first ? 60 : timeout_s);
}

/* Behind a script, the program would not hear of a signal to the script alone. */
static void signal_program(const struct rank *rank, int signal)
{
    const struct rank_record *record = &segment_of(rank)->rank;
    bool behind_script = record->pid != rank->program && record->state == RANK_RUNNING &&
                         getsid(record->pid) == getsid(0) && record->pid != getpid();
    if (behind_script)
        kill(record->pid, signal);
    if (rank->program && (!behind_script || signal == SIGKILL))
        kill(rank->program, signal);
}

double rank_press_ending(struct rank *rank)
{
    if (rank->news.phase == PHASE_ENDED)
        return INFINITY;
    if (pace_now() >= rank->signal_at) {
        if (rank->end_status || !rank->news.stop_signal) {
            signal_program(rank, rank->end_signal);
            rank->signalled_at = pace_now();
        }
        rank->signal_at = INFINITY;
    }
    if (pace_now() >= rank->kill_at) {
        signal_program(rank, SIGKILL);
        kill(rank->child, SIGKILL);
        rank->kill_at = INFINITY;
    }
    return MIN(rank->signal_at, rank->kill_at);
}

/* What the program started becomes our child when its parent goes. It would keep the launcher
 * waiting on the rank's pipes. A daemon has a session of its own, and is spared. */
static void kill_orphans(pid_t agent)
{
    siginfo_t any;
    if (waitid(P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT) < 0)
        return;
    pid_t *orphans = process_descendants(getpid());
    for (const pid_t *orphan = orphans; *orphan; orphan++)
        if (*orphan != agent && getsid(*orphan) == getsid(0))
            kill(*orphan, SIGKILL);
    free(orphans);
}

void rank_exit(const struct rank *rank)
{
    if (rank->clears_up)
        kill_orphans(rank->agent_pid);
    /* mpirun blames the first rank to exit and srun reports the highest status. Neither should be
     * that of a rank that we ended. */
    if (rank->end_status) {
        await_signal(SIGTERM);
        _exit(rank->end_status);
    }
    if (WIFSIGNALED(rank->wait_status)) {
        prctl(PR_SET_DUMPABLE, 0); /* Our core file would replace the program's. */
        signal_act_by_default(WTERMSIG(rank->wait_status));
    }
    _exit(process_shell_status(rank->wait_status));
}
