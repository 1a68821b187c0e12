/* One stretch of the run, in the order in which it really happened. Each rank carries a second
 * clock, on which calls take only the time that they must wait. */
#include "analysis/replay/steps.h"

#include "common/memory.h"
#include "rundir/records/mpi_calls.h"

#include <math.h>
#include <stdlib.h>

enum { OPEN_SENDS = 32 };
/* A call that a rank arrives in sooner than this was not waiting for it. */
static const double least_wait_s = 2e-6;

struct runner {
    struct lane *lane;
    size_t step;
    bool inside;
    double skew; /* added to its clock, so that nothing arrives before it was sent */
    double left; /* when its last call ended, by that clock */
    double ideal;
    uint32_t node;   /* the last on the critical path to where it is */
    uint32_t parked; /* 1 + the next lane that waits for the same link */
    /* What it has begun without blocking, and a later wait may be for. */
    uint32_t sends[OPEN_SENDS], send_count;
    const struct deed *collective;
};

struct turn {
    double at;
    uint32_t lane;
};

struct player {
    struct runner *runners;
    struct link *links;
    struct turn *heap;
    size_t heap_count;
    bool several_hosts;
    double weight;
    struct paths *paths;
    struct replay_result *result;
};

/* What a call turns out to have waited for. */
struct cause {
    double latest;
    uint32_t node;
    bool unknown;
};

static struct step *step_of(const struct runner *runner)
{
    return &runner->lane->steps[runner->step];
}

static double next_time(const struct runner *runner)
{
    return runner->skew + (runner->inside ? step_of(runner)->end : step_of(runner)->enter);
}

/* Where a call ends at the very moment that another begins, the beginning comes first. */
static double turn_time(const struct runner *runner)
{
    return next_time(runner) + (runner->inside ? 1e-9 : 0);
}

static void push(struct player *player, const struct runner *runner)
{
    struct turn turn = {turn_time(runner), (uint32_t)(runner - player->runners)};
    size_t at = player->heap_count++;
    /* Among many ranks, its next turn would otherwise begin with two misses of the cache. */
    __builtin_prefetch(step_of(runner) + 2);
    __builtin_prefetch(runner->lane->deeds + step_of(runner)[1].first_deed);
    for (; at && player->heap[(at - 1) / 2].at > turn.at; at = (at - 1) / 2)
        player->heap[at] = player->heap[(at - 1) / 2];
    player->heap[at] = turn;
}

static struct runner *pop(struct player *player)
{
    struct turn *heap = player->heap, top = heap[0], last = heap[--player->heap_count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < player->heap_count; at = child) {
        child += child + 1 < player->heap_count && heap[child + 1].at < heap[child].at;
        if (heap[child].at >= last.at)
            break;
        heap[at] = heap[child];
    }
    heap[at] = last;
    return &player->runners[top.lane];
}

static uint32_t later_node(const struct player *player, uint32_t a, uint32_t b)
{
    return player->paths->nodes[b].end > player->paths->nodes[a].end ? b : a;
}

static void arrive(struct player *player, struct link *link, uint32_t node)
{
    double now = player->paths->nodes[node].real_end;
    link->latest = link->arrived++ ? fmax(link->latest, now) : now;
    link->node = later_node(player, link->node, node);
    for (; link->arrived >= link->expected && link->parked;
         link->parked = player->runners[link->parked - 1].parked)
        push(player, &player->runners[link->parked - 1]);
}

static void enter(struct player *player, struct runner *runner)
{
    struct step *step = step_of(runner);
    double now = fmax(next_time(runner), runner->left), start = runner->ideal;
    runner->ideal += now - runner->left;
    player->result->useful_s += player->weight * (now - runner->left);
    runner->inside = true;
    runner->node = step->node =
        paths_add(player->paths, (struct node){start, runner->ideal, now, .parent = runner->node,
                                               .lane = (uint32_t)(runner - player->runners),
                                               .step = (uint32_t)runner->step});
    EACH_DEED (runner->lane, step, deed) {
        if (deed->link && deed->kind != WINDOW_RECEIVED)
            arrive(player, &player->links[deed->link], step->node);
        if (deed->link && deed->is_root)
            arrive(player, &player->links[deed->link + 1], step->node);
    }
}

/* The link that STEP cannot end without, for DEED; 0 if there is none. */
static uint32_t needed_link(const struct step *step, const struct deed *deed)
{
    if (deed->kind != WINDOW_COLLECTIVE || !deed->link)
        return deed->kind == WINDOW_RECEIVED ? deed->link : 0;
    switch (step->call) {
    case CALL_Barrier:
    case CALL_Allreduce:
    case CALL_Allgather:
    case CALL_Alltoall:
    case CALL_Finalize:
        return deed->link;
    case CALL_Reduce:
    case CALL_Gather:
        return deed->is_root ? deed->link : 0;
    case CALL_Bcast:
    case CALL_Scatter:
        return deed->is_root ? 0 : deed->link + 1;
    default:
        return 0;
    }
}

/* On one node the clock is right, so a collective that ended early had no data, and needed nobody.
 * Between nodes it is the clock that is wrong, and the rank waits for the rest to be replayed. */
static bool park(struct player *player, struct runner *runner)
{
    const struct step *step = step_of(runner);
    EACH_DEED (runner->lane, step, deed) {
        uint32_t id = needed_link(step, deed);
        struct link *link = &player->links[id];
        if (id && link->arrived < link->expected &&
            (player->several_hosts || deed->kind == WINDOW_RECEIVED ||
             step->call == CALL_Finalize)) {
            runner->parked = link->parked;
            link->parked = (uint32_t)(runner - player->runners) + 1;
            return true;
        }
    }
    return false;
}

static void depend(const struct player *player, struct cause *cause, double latest, uint32_t node)
{
    cause->latest = fmax(cause->latest, latest);
    cause->node = later_node(player, cause->node, node);
}

/* Where MPI may or may not make a call wait for a rank, it did if that rank came meanwhile. */
static void depend_if_later(const struct player *player, const struct runner *runner,
                            struct cause *cause, double latest, uint32_t node)
{
    if (node && latest > player->paths->nodes[step_of(runner)->node].real_end + least_wait_s)
        depend(player, cause, latest, node);
}

/* A large send ends once its receiver is in MPI: in the call that finishes the receive, or with
 * ANY_CALL in one before that. */
static void depend_on_receiver(const struct player *player, const struct runner *runner,
                               struct cause *cause, const struct link *link, bool any_call)
{
    const struct runner *receiver = &player->runners[link->lane];
    size_t entered = receiver->step + receiver->inside;
    if (entered == receiver->lane->first || (entered <= link->step && !any_call))
        return;
    uint32_t node = receiver->lane->steps[entered > link->step ? link->step : entered - 1].node;
    depend_if_later(player, runner, cause, player->paths->nodes[node].real_end, node);
}

static void depend_on_members(const struct player *player, const struct runner *runner,
                              struct cause *cause, const struct deed *deed)
{
    const struct link *link = &player->links[deed->link];
    cause->unknown |= !deed->link;
    depend_if_later(player, runner, cause, link->latest, link->node);
}

/* Which requests a wait was for is not recorded, unless they are receives. */
static void depend_on_requests(const struct player *player, struct runner *runner,
                               struct cause *cause, bool receives)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < runner->send_count; i++) {
        const struct link *link = &player->links[runner->sends[i]];
        depend_on_receiver(player, runner, cause, link, !receives);
        if (player->runners[link->lane].step <= link->step)
            runner->sends[kept++] = runner->sends[i];
    }
    runner->send_count = kept;
    if (runner->collective && !receives) {
        const struct link *link = &player->links[runner->collective->link];
        depend_on_members(player, runner, cause, runner->collective);
        if (link->arrived >= link->expected)
            runner->collective = NULL;
    }
    cause->unknown |= !receives && step_of(runner)->resumes;
}

static struct cause find_cause(const struct player *player, struct runner *runner)
{
    const struct step *step = step_of(runner);
    const struct mpi_call_info *info = mpi_call_info(step->call);
    bool blocks = !(info->traits & IS_NONBLOCKING) && info->kind != KIND_REQUEST, receives = false;
    /* A window's locks and epochs do not say whom they wait for. */
    struct cause cause = {-INFINITY, 0,
                          info->kind == KIND_WINDOW && !(info->traits & IS_COLLECTIVE)};
    EACH_DEED (runner->lane, step, deed) {
        const struct link *needed = &player->links[needed_link(step, deed)];
        if (needed->arrived)
            depend(player, &cause, needed->latest, needed->node);
        if (deed->kind == WINDOW_RECEIVED) {
            receives = true;
            cause.unknown |= !needed->arrived;
        } else if (deed->kind == WINDOW_COLLECTIVE && blocks)
            depend_on_members(player, runner, &cause, deed);
        else if (deed->kind == WINDOW_COLLECTIVE)
            runner->collective = deed;
        else if (!deed->link)
            cause.unknown |= blocks;
        else if (blocks)
            depend_on_receiver(player, runner, &cause, &player->links[deed->link],
                               deed->is_large && info->kind == KIND_SEND);
        else if ((deed->is_large || info->traits & IS_SYNCHRONOUS) &&
                 runner->send_count < OPEN_SENDS)
            runner->sends[runner->send_count++] = deed->link;
    }
    if (info->kind == KIND_WAIT || info->kind == KIND_TEST)
        depend_on_requests(player, runner, &cause, receives);
    return cause;
}

static void leave(struct player *player, struct runner *runner)
{
    const struct step *step = step_of(runner);
    const struct node *nodes = player->paths->nodes;
    struct cause cause = find_cause(player, runner);
    double entered = nodes[step->node].real_end, ended = fmax(next_time(runner), entered);
    double skew = step->call == CALL_Finalize ? 0 : fmax(cause.latest - ended, 0);
    runner->skew += skew;
    runner->ideal += skew;
    double waiting_s = fmax(cause.latest - skew - entered, 0), since = runner->ideal;
    /* A call whose cause was not recorded takes no ideal time. A stall in it would otherwise come
     * back as other ranks' waiting, and be scaled up to the whole run. */
    if (!cause.unknown && nodes[cause.node].end > since) {
        runner->ideal = nodes[cause.node].end;
        runner->node = cause.node;
        paths_charge(player->paths, cause.node, since);
    }
    struct replayed_site *site = &player->result->sites[step->site];
    if (cause.unknown)
        site->unmatched_calls += player->weight;
    else if (step->call == CALL_Finalize)
        player->result->end_saved_s += waiting_s - (runner->ideal - since);
    else {
        site->calls += player->weight;
        site->time_s += player->weight * (ended - entered);
        site->waiting_s += player->weight * waiting_s;
        site->ideal_s += player->weight * (runner->ideal - since);
    }
    runner->left = ended + skew;
    runner->inside = false;
    runner->step++;
}

/* Until another rank's turn comes. */
static void run(struct player *player, struct runner *runner)
{
    do {
        if (!runner->inside)
            enter(player, runner);
        else if (park(player, runner))
            return;
        else
            leave(player, runner);
        if (runner->step == runner->lane->end)
            return;
    } while (!player->heap_count || turn_time(runner) <= player->heap[0].at);
    push(player, runner);
}

uint32_t replay_stretch(struct replay *replay, double start, double weight, struct paths *paths,
                        struct replay_result *result)
{
    struct player player = {.runners = xcalloc(replay->lane_count, sizeof *player.runners),
                            .links = replay_match(replay),
                            .heap = xcalloc(replay->lane_count, sizeof *player.heap),
                            .several_hosts = replay->hosts.count > 1,
                            .weight = weight,
                            .paths = paths,
                            .result = result};
    for (size_t i = 0; i < replay->lane_count; i++) {
        struct lane *lane = &replay->lanes[i];
        double begun = fmax(start, lane->start);
        player.runners[i] = (struct runner){lane, lane->first, .left = begun, .ideal = begun};
        if (lane->first < lane->end)
            push(&player, &player.runners[i]);
    }
    /* Ranks that stay parked were matched wrongly, and the rest of their calls are left out. */
    while (player.heap_count)
        run(&player, pop(&player));
    uint32_t last = 0;
    for (size_t i = 0; i < replay->lane_count && paths->count; i++)
        last = later_node(&player, last, player.runners[i].node);
    free(player.runners);
    free(player.links);
    free(player.heap);
    return last;
}
