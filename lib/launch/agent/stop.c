/* How a node's ranks end: what is recorded first, and when a failing rank may go. */
#include "launch/agent/node.h"

#include "common/error.h"
#include "common/process.h"
#include "common/sigsafe/clock.h"
#include "rundir/live/pace.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

static const double REPORT_TIMEOUT_S = 30; /* gdb may have gigabytes of symbols to read */
static const double STRAGGLER_GRACE_S = 1;
static const double STOP_LAPSES_S = 60;

void member_write_stop(struct member *member)
{
    SEGMENT_RECORDS(member->segment, stop)[0] = member->stop;
    if (!segment_count(member->segment, TABLE_stop))
        SEGMENT_ADD(member->segment, stop);
}

static void note_stop(struct member *member, struct stop_record stop)
{
    if (member->stopped_at)
        return;
    member->stopped_at = pace_now();
    member->stop = stop;
    member_write_stop(member);
}

void member_note_signal(struct node *node, struct member *member, int signal, int64_t unix_ns)
{
    /* The launcher may have heard of a failure sooner than we have. */
    const double FRESH_S = 0.01;
    if (!member->stopped_at && pace_now() - node->orders_read_at > FRESH_S)
        node_read_orders(node);
    note_stop(member, (struct stop_record){node->stop.cause ? node->stop.cause : STOP_SIGNAL,
                                           signal, unix_ns});
}

/* A program may take SIGINT as a cue and run on for hours. A crash after that is its own. */
static void let_stops_lapse(struct node *node)
{
    EACH_MEMBER (node, member) {
        if (member->stopped_at && !member->news.attended && member_is_running(member) &&
            pace_now() - member->stopped_at > STOP_LAPSES_S) {
            member->stop = (struct stop_record){0};
            member->stopped_at = 0;
            member_write_stop(member);
        }
    }
}

/* Slurm sends the same SIGTERM for a time limit as for scancel. Only a few nodes ask which it was,
 * to spare its controller. */
static void ask_slurm_why(struct node *node)
{
    enum { FEW_NODES = 8, TIMEOUT_S = 3, RETRIES = 2 };
    char *job = getenv("SLURM_JOB_ID");
    if (!job || node->asked_slurm ||
        (node->members[0].news.rank != 0 && node_count_in_job(node) > FEW_NODES))
        return;
    node->asked_slurm = true;
    char *argv[] = {"squeue", "--noheader", "--states=all", "--format=%T %r", "--jobs", job, NULL};
    char *answer = process_output(argv, TIMEOUT_S);
    /* The signal may yet be on its way through the step's processes, and hit squeue too. */
    for (int retry = 0; retry < RETRIES && answer && !*answer; retry++) {
        free(answer);
        answer = process_output(argv, TIMEOUT_S);
    }
    node->out_of_time = answer && (strstr(answer, "TIMEOUT") || strstr(answer, " TimeLimit"));
    free(answer);
}

static void record_the_moment(struct node *node)
{
    node_freeze(node);
    node_save(node, false);
    EACH_MEMBER (node, member) {
        if (member->stop.cause != STOP_SIGNAL || member->stop.signal != SIGTERM)
            continue;
        ask_slurm_why(node);
        if (node->out_of_time) {
            member->stop.cause = STOP_TIME_LIMIT;
            member_write_stop(member);
            node->unsaved = true;
        }
    }
    if (node->unsaved)
        node_save(node, false);
}

static void note_signals(struct node *node)
{
    bool any = false;
    EACH_MEMBER (node, member) {
        const struct rank_news *news = &member->news;
        if (news->stop_unix_ns != member->signal_noted) {
            any |= !member->stopped_at;
            member->signal_noted = news->stop_unix_ns;
            member_note_signal(node, member, news->stop_signal, news->stop_unix_ns);
        }
    }
    if (any)
        record_the_moment(node);
}

static void adopt(struct node *node, const struct stop_order *order)
{
    node->stop = *order;
    node->stop_at = pace_now();
}

void node_order_stop(struct node *node, struct stop_order order)
{
    if (node->stop.cause)
        return;
    const char *folder = node->settings.run.folder;
    struct orders earlier;
    node->gave_order =
        !node->has_folder || orders_begin_stop(folder, &order) == 0 || errno != EEXIST;
    if (!node->gave_order && orders_read(folder, &earlier) == 0 && earlier.stop.cause)
        order = earlier.stop;
    adopt(node, &order);
}

void node_read_orders(struct node *node)
{
    node->orders_read_at = pace_now();
    struct orders orders;
    if (!node->has_folder || orders_read(node->settings.run.folder, &orders) < 0)
        return;
    if (orders.stacks_wanted > node->answered) {
        node_take_stacks(node);
        node_save(node, false);
        node->answered = orders.stacks_wanted;
        node_beat(node);
    }
    if (orders.stop.cause && !node->stop.cause)
        adopt(node, &orders.stop);
    node->stop.end |= orders.stop.end;
}

static void note_failures(struct node *node)
{
    EACH_MEMBER (node, member) {
        if (member->news.debugger_killed)
            note_stop(member,
                      (struct stop_record){STOP_DEBUGGER, SIGKILL, clock_ns(CLOCK_REALTIME)});
        /* A signal from outside goes to the whole job. */
        bool others_know = member->stopped_at && member->stop.cause != STOP_DEBUGGER;
        if (!member->news.ends_job || others_know || node->stop.cause)
            continue;
        node_order_stop(node,
                        (struct stop_order){STOP_OTHER_RANK, SIGTERM, member->news.status, 0});
        if (node->gave_order && node->has_folder && !node->settings.driven)
            node_say(node, "rank %d has failed, so the job ends. For the verdict: collect-job %s",
                     member->news.rank, node->settings.run.folder);
    }
}

static bool awaits_debugger(const struct node *node)
{
    EACH_MEMBER (node, member)
        if (member->news.owes_report &&
            (member->news.attended ? node->stop.cause != STOP_SIGNAL
                                   : pace_now() - node->stop_at < REPORT_TIMEOUT_S))
            return true;
    return false;
}

static void halt(struct node *node)
{
    bool any = false;
    EACH_MEMBER (node, member) {
        if (!member->asked_to_report && member_is_running(member)) {
            note_stop(member, (struct stop_record){node->stop.cause, node->stop.signal,
                                                   clock_ns(CLOCK_REALTIME)});
            any = true;
        }
    }
    if (any || (!node->halted && !node->members[0].asked_to_report))
        record_the_moment(node);
    EACH_MEMBER (node, member) {
        if (!member->asked_to_report)
            member_notify(member, &(struct notice){.kind = NOTICE_REPORT});
        member->asked_to_report = true;
    }
    if (!node->halted && !awaits_debugger(node)) {
        node->halted = true;
        node_beat(node);
    }
}

static bool others_have_halted(const struct node *node)
{
    struct heartbeats beats = {0};
    struct error ignored;
    bool halted = node_count_in_job(node) == 1 ||
                  heartbeats_read(&beats, node->settings.run.folder, &ignored) < 0 ||
                  heartbeats_are_halted(&beats);
    heartbeats_clear(&beats);
    return halted;
}

/* The node that gave the order says when to end. Should it die, each node decides for itself. */
static void consider_ending(struct node *node)
{
    double timeout_s = pace_answer_s(node_count_in_job(node)) + REPORT_TIMEOUT_S;
    bool overdue = !node->members[0].news.attended && pace_now() - node->stop_at > timeout_s;
    node->stop.end = overdue || (node->gave_order && others_have_halted(node));
    if (node->stop.end && node->gave_order && node->has_folder)
        orders_end_stop(node->settings.run.folder);
}

static void release(struct member *member)
{
    if (member->released == member->news.phase)
        return;
    member->released = member->news.phase;
    member_notify(member, &(struct notice){.kind = NOTICE_RELEASE, .phase = member->released});
}

static double follow_order(struct node *node)
{
    halt(node);
    if (node->halted && !node->stop.end)
        consider_ending(node);
    if (!node->halted || !node->stop.end)
        return pace_now() + MAX(0.02, node_count_in_job(node) * 0.002);
    EACH_MEMBER (node, member) {
        if (!member->told_to_end)
            member_notify(member, &(struct notice){.kind = NOTICE_END,
                                                   .signal = node->stop.signal,
                                                   .status = node->stop.status});
        member->told_to_end = true;
    }
    return INFINITY;
}

/* Any other exit makes mpirun kill the rest, which may be a moment from their own ends. */
static bool ended_cleanly(const struct member *member)
{
    uint32_t flags = member->segment->rank.flags;
    return member->news.status == 0 && (!(flags & RANK_MPI_STARTED) || flags & RANK_MPI_FINISHED);
}

static double release_the_held(struct node *node)
{
    double due = INFINITY;
    EACH_MEMBER (node, member) {
        if (member->news.phase != PHASE_ENDED || ended_cleanly(member))
            release(member);
        else if (member->released != PHASE_ENDED)
            due = MIN(due,
                      member->ended_at +
                          (member->news.ends_job && !member->stopped_at ? 0 : STRAGGLER_GRACE_S));
    }
    if (pace_now() < due)
        return due;
    node_save(node, false);
    EACH_MEMBER (node, member)
        release(member);
    return INFINITY;
}

double node_settle(struct node *node)
{
    let_stops_lapse(node);
    note_signals(node);
    note_failures(node);
    double due = node->stop.cause ? follow_order(node) : INFINITY;
    /* The last ranks are let go by the final save. */
    return isinf(due) && !node_has_ended(node) ? release_the_held(node) : due;
}
