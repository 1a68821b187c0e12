/* The run's efficiency, from each rank's time outside MPI. The `waits` table splits communication.
 */
#include "analysis/tables/merger.h"

#include <math.h>

uint32_t merge_mpi_thread(const struct view *view)
{
    const struct mpi_start_record *start = VIEW_GET(view, mpi_start, 1);
    return start ? start->thread : 1;
}

static const struct activity_record *activity_of(const struct view *view, uint32_t thread)
{
    VIEW_EACH (view, activity, activity) {
        if (activity->thread == thread)
            return activity;
    }
    return NULL;
}

/* Without the moment of MPI's start, the program's time before and after MPI is in the span. */
static double span_of(const struct merger *merger, const struct activity_record *activity)
{
    const struct view *view = merger->view;
    const struct mpi_start_record *start = VIEW_GET(view, mpi_start, 1);
    if (!start || !activity)
        return merger->row->wall_s - merger->row->startup_s;
    bool finished = view->rank.flags & RANK_MPI_FINISHED || activity->current.call == CALL_Finalize;
    return fmax(view_seconds_since(view, start->ticks) -
                    (finished ? view_seconds_since(view, activity->entered) : 0),
                0);
}

/* The time in MPI of the thread that started it, since another may only be listening. If that one
 * leaves MPI to others, it is theirs. */
static double mpi_time_of(const struct merger *merger, const struct activity_record *activity)
{
    const struct view *view = merger->view;
    if (!activity)
        return merger->row->mpi_s;
    uint64_t excluded = 0, calls = 0, others_calls = 0;
    VIEW_EACH (view, mpi, record) {
        enum mpi_kind kind = mpi_call_info(record->call)->kind;
        if (kind == KIND_LIFECYCLE || kind == KIND_FILE)
            excluded += record->thread == activity->thread ? record->ticks : 0;
        else if (record->thread == activity->thread)
            calls += record->calls;
        else if (kind != KIND_TEST && kind != KIND_PROBE)
            others_calls += record->calls;
    }
    if (others_calls > 10 * calls || activity->ticks <= excluded)
        return merger->row->mpi_s;
    /* The activity's total goes on while MPI_Pcontrol has paused the records. */
    enum mpi_kind now = mpi_call_info(activity->current.call)->kind;
    bool waiting = activity->current.call && now != KIND_LIFECYCLE && now != KIND_FILE;
    return view_seconds(view, activity->ticks - excluded) +
           (waiting ? view_seconds_since(view, activity->entered) : 0);
}

static int32_t only_peer_of(const struct view *view)
{
    int32_t only = 0;
    VIEW_EACH (view, peer, peer) {
        if (!peer->sends_begun || !peer->receives_finished || peer->rank < 0 ||
            peer->rank >= view->rank.ranks || (only && only != peer->rank + 1))
            return 0;
        only = peer->rank + 1;
    }
    return only;
}

static void add_rank(struct merger *merger)
{
    const struct view *view = merger->view;
    const struct mpi_start_record *start = VIEW_GET(view, mpi_start, 1);
    const struct activity_record *activity = activity_of(view, merge_mpi_thread(view));
    struct rank_row *row = merger->row;
    row->span_s = span_of(merger, activity);
    row->useful_s = fmax(row->span_s - mpi_time_of(merger, activity), 0);
    row->span_queued_s =
        fmin(fmax(row->queued_s - (start ? (double)start->queued_ns / 1e9 : 0), 0), row->span_s);
    row->only_peer = only_peer_of(view);
}

/* A rank with little work of its own, which nearly all others talk to, and to no other. */
static void find_dispatcher(const struct profile *profile, struct efficiency *efficiency)
{
    const struct rank_row *rows = profile->rank_rows, *end = rows + profile->rank_count;
    const struct rank_row *idlest = rows;
    for (const struct rank_row *row = rows; row < end; row++)
        idlest = row->useful_s < idlest->useful_s ? row : idlest;
    double workers = (double)profile->rank_count - 1, served = 0, useful_s = 0;
    for (const struct rank_row *row = rows; row < end; row++) {
        served += row != idlest && row->only_peer == idlest->rank + 1;
        useful_s += row != idlest ? row->useful_s : 0;
    }
    if (served >= 2 && served >= 0.9 * workers && idlest->useful_s < useful_s / workers / 2) {
        efficiency->dispatcher = idlest->rank;
        efficiency->worker_balance = useful_s / workers / efficiency->most_useful_s;
    }
}

static const char *why_unknown(const struct merger *merger, bool has_threads)
{
    const struct profile *profile = merger->profile;
    if (merger->recorded < profile->ranks || !merger->recorded)
        return "not every rank was recorded";
    if (merger->separate_worlds)
        return "the processes are not one MPI job";
    if (!profile->has_mpi && (profile->ranks > 1 || !has_threads))
        return "no MPI calls were seen";
    return profile->efficiency.span_s > 0 ? NULL : "the run ended while MPI was starting";
}

static void end(struct merger *merger)
{
    struct profile *profile = merger->profile;
    struct efficiency *efficiency = &profile->efficiency;
    *efficiency = efficiency_unknown();
    double useful_s = 0, serial_s = 0, imbalance_s = 0, synchronisation_s = 0, queued_s = 0;
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct rank_row *row = &profile->rank_rows[i];
        double threads = row->threads.count ? row->threads.count : 1;
        efficiency->cores += threads;
        efficiency->span_s = fmax(efficiency->span_s, row->span_s);
        efficiency->most_useful_s = fmax(efficiency->most_useful_s, row->useful_s);
        useful_s += threads * row->useful_s;
        serial_s += (threads - 1) * fmax(row->useful_s - row->threads.parallel_s, 0);
        imbalance_s += row->threads.imbalance_s;
        synchronisation_s += row->threads.synchronisation_s;
        queued_s += row->span_queued_s;
    }
    bool has_threads = efficiency->cores > (double)profile->rank_count;
    if ((efficiency->unknown = why_unknown(merger, has_threads)))
        return;
    efficiency->mean_useful_s = useful_s / efficiency->cores;
    efficiency->queued_share = queued_s / (double)profile->rank_count / efficiency->span_s;
    efficiency_of_ranks(efficiency);
    if (has_threads)
        efficiency_of_threads(efficiency, serial_s, imbalance_s, synchronisation_s);
    find_dispatcher(profile, efficiency);
    if (profile->ranks == 1)
        efficiency_split(efficiency, 0);
    else
        efficiency->unknown = "the run has no record of single calls, which --trace gives";
}

static struct cell hours(struct cell_at at)
{
    struct cell cell = cell_of_field(at);
    return cell.type == CELL_REAL ? cell_real(cell.real / 3600) : cell;
}

static struct cell core_hours(struct cell_at at)
{
    const struct efficiency *efficiency = at.row;
    return cell_real(efficiency->cores * efficiency->span_s / 3600);
}

static struct cell itself(struct cell_at at)
{
    return (struct cell){CELL_OBJECT, .rows = at.row};
}

#define ROW struct efficiency
// clang-format off
#define FACTOR_KEYS(member, get)                                                                   \
    {"parallel", NULL, FIELD_VIA(ROW, member[FACTOR_PARALLEL], get)},                              \
    {"load_balance", NULL, FIELD_VIA(ROW, member[FACTOR_LOAD_BALANCE], get)},                      \
    {"communication", NULL, FIELD_VIA(ROW, member[FACTOR_COMMUNICATION], get)},                    \
    {"serialisation", NULL, FIELD_VIA(ROW, member[FACTOR_SERIALISATION], get)},                    \
    {"transfer", NULL, FIELD_VIA(ROW, member[FACTOR_TRANSFER], get)},                              \
    {"threads", NULL, FIELD_VIA(ROW, member[FACTOR_THREADS], get)},                                \
    {"serial_code", NULL, FIELD_VIA(ROW, member[FACTOR_SERIAL_CODE], get)},                        \
    {"thread_balance", NULL, FIELD_VIA(ROW, member[FACTOR_THREAD_BALANCE], get)},                  \
    {"synchronisation", NULL, FIELD_VIA(ROW, member[FACTOR_SYNCHRONISATION], get)}
// clang-format on

static const struct column lost_columns[] = {FACTOR_KEYS(lost_s, hours), {0}};

static const struct column columns[] = {
    FACTOR_KEYS(factors, NULL),
    {"time_s", NULL, FIELD(ROW, span_s)},
    {"cores", NULL, FIELD(ROW, cores)},
    {"core_hours", NULL, COMPUTED(CELL_REAL, core_hours)},
    {"lost_core_hours", NULL, COMPUTED(CELL_OBJECT, itself), .only = IN_JSON,
     .inner = lost_columns},
    {"method", NULL, FIELD(ROW, method), .only = IN_JSON},
    {"coverage", NULL, FIELD(ROW, coverage)},
    {"estimated_transfer", NULL, FIELD(ROW, estimated_transfer)},
    {"dispatcher", NULL, FIELD(ROW, dispatcher), .only = IN_JSON},
    {"unknown", NULL, FIELD(ROW, unknown), .only = IN_JSON},
    {0}};

static void list(const struct profile *profile, struct data_table *table)
{
    TABLE_SET_ROWS(table, &profile->efficiency, profile->efficiency.measured);
}

const struct profile_table efficiency_table = {.key = "efficiency",
                                               .columns = columns,
                                               .one_row = true,
                                               .add_rank = add_rank,
                                               .end = end,
                                               .list = list};
