/* How a node's ranks end: what is recorded first, and when a failing rank may go. */
#include "launch/agent/node.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/clock.h"
#include "rundir/live/pace.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/param.h>

static const double STRAGGLER_GRACE_S = 1;
static const double STOP_LAPSES_S = 60;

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

static void record_the_moment(struct node *node)
{
    node_freeze(node);
    node_save(node, false);
    EACH_MEMBER (node, member) {
        if (member->stop.cause != STOP_SIGNAL || member->stop.signal != SIGTERM)
            continue;
        node_ask_fate(node);
        if (node->fate == SLURM_JOB_OUT_OF_TIME) {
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
    if (!node->gave_order && orders_read_trusted(folder, node->settings.key, &earlier) == 0 &&
        earlier.stop.cause)
        order = earlier.stop;
    adopt(node, &order);
}

static void send_user_signals(struct node *node, const struct orders *orders)
{
    for (size_t i = 0; i < COUNT_OF(orders->user_signals); i++) {
        for (; node->orders.user_signals[i] < orders->user_signals[i];
             node->orders.user_signals[i]++)
            EACH_MEMBER (node, member)
                member_notify(member, &(struct notice){.kind = NOTICE_SIGNAL,
                                                       .signal = i ? SIGUSR2 : SIGUSR1});
    }
}

static bool has_new_orders(struct node *node, struct orders *orders)
{
    struct agent_settings *settings = &node->settings;
    if (orders_read(settings->run.folder, orders) == 0)
        return memcmp(orders, &node->orders, sizeof *orders) != 0 &&
               orders_read_trusted(settings->run.folder, settings->key, orders) == 0;
    if (errno == ENOENT || errno == ENOTDIR)
        board_restore(&settings->run, settings->key);
    return false;
}

void node_read_orders(struct node *node)
{
    node->orders_read_at = pace_now();
    struct orders orders;
    if (!node->has_folder || !has_new_orders(node, &orders))
        return;
    send_user_signals(node, &orders);
    bool wants_stacks = orders.stacks_wanted > node->orders.stacks_wanted;
    node->watch_is_offered |= orders.watch_offered != node->orders.watch_offered;
    node->orders = orders;
    if (wants_stacks) {
        node_take_stacks(node);
        node_save(node, false);
        node_publish(node);
    }
    if (orders.stop.cause && !node->stop.cause)
        adopt(node, &orders.stop);
}

static void note_failures(struct node *node)
{
    EACH_MEMBER (node, member) {
        const struct rank_news *news = &member->news;
        if (news->debugger_killed || news->launcher_died)
            note_stop(member,
                      (struct stop_record){news->launcher_died ? STOP_LAUNCHER : STOP_DEBUGGER,
                                           SIGKILL, clock_ns(CLOCK_REALTIME)});
        /* A signal from outside goes to the whole job. */
        bool others_know = member->stopped_at && member->stop.cause != STOP_DEBUGGER;
        if (news->ends_job && !others_know)
            node_order_stop(node, (struct stop_order){STOP_OTHER_RANK, SIGTERM, news->status, 0});
    }
}

/* Also for a rank that joins late. */
static void record_ranks(struct node *node)
{
    bool any = !node->members[0].asked_to_report;
    EACH_MEMBER (node, member) {
        if (!member->asked_to_report && member_is_running(member)) {
            note_stop(member, (struct stop_record){node->stop.cause, node->stop.signal,
                                                   clock_ns(CLOCK_REALTIME)});
            any = true;
        }
    }
    if (any)
        record_the_moment(node);
    EACH_MEMBER (node, member) {
        if (!member->asked_to_report)
            member_notify(member, &(struct notice){.kind = NOTICE_REPORT});
        member->asked_to_report = true;
    }
}

static void end_ranks(struct node *node)
{
    EACH_MEMBER (node, member) {
        if (!member->told_to_end)
            member_notify(member, &(struct notice){.kind = NOTICE_END,
                                                   .signal = node->stop.signal,
                                                   .status = node->stop.status});
        member->told_to_end = true;
    }
}

static bool others_have_recorded(const struct node *node)
{
    struct heartbeats beats = {0};
    struct error ignored;
    bool recorded = node_count_in_launch(node) == 1 ||
                    heartbeats_read(&beats, node->settings.run.folder, &ignored) < 0 ||
                    heartbeats_are_halted(&beats);
    heartbeats_clear(&beats);
    return recorded;
}

static struct stop_facts gather_facts(const struct node *node)
{
    struct stop_facts facts = {.ordered = node->stop.cause,
                               .gave_order = node->gave_order,
                               .all_recorded = node->state == NODE_RECORDED && node->gave_order &&
                                               others_have_recorded(node),
                               .end_ordered = node->orders.stop.end,
                               .attended = node->members[0].news.attended,
                               .by_signal = node->stop.cause == STOP_SIGNAL,
                               .elapsed_s = pace_now() - node->stop_at,
                               .answer_s = pace_answer_s(node_agents_in_job(node))};
    EACH_MEMBER (node, member)
        facts.awaits_debugger |= member->news.owes_report;
    return facts;
}

static void enter(struct node *node, enum stop_state state)
{
    node->state = state;
    if (state == NODE_RECORDED) {
        node_publish(node);
    } else if (state == NODE_COLLECTING) {
        /* Now, since a launcher kills us all as soon as it learns of the failure. */
        node_collect(node);
        if (node->has_folder)
            orders_end_stop(node->settings.run.folder);
    }
}

static double follow_order(struct node *node)
{
    for (;;) {
        if (node->state != NODE_RUNNING)
            record_ranks(node);
        struct stop_facts facts = gather_facts(node);
        enum stop_state next = stop_next_state(node->state, &facts);
        if (next == node->state)
            break;
        enter(node, next);
    }
    if (node->state == NODE_ENDING)
        end_ranks(node);
    return node->state == NODE_RUNNING || node->state == NODE_ENDING
               ? INFINITY
               : pace_now() + MAX(0.02, node_count_in_launch(node) * 0.002);
}

static void release(struct member *member)
{
    if (member->released == member->news.phase)
        return;
    member->released = member->news.phase;
    member_notify(member, &(struct notice){.kind = NOTICE_RELEASE, .phase = member->released});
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
    double due = follow_order(node);
    /* The last ranks are let go by the final save. */
    return isinf(due) && !node_has_ended(node) ? release_the_held(node) : due;
}
