/* The run is cut into stretches wherever a rank opened a window, and each is replayed alone. */
#include "analysis/replay/steps.h"

#include "common/memory.h"
#include "common/sort.h"

#include <math.h>

/* Ranks' windows that open this close together are one window. */
static const double same_opening_s = 2e-3;

struct replay *replay_create(void)
{
    return xcalloc(1, sizeof(struct replay));
}

void replay_destroy(struct replay *replay)
{
    if (!replay)
        return;
    for (size_t i = 0; i < replay->lane_count; i++) {
        free(replay->lanes[i].steps);
        free(replay->lanes[i].deeds);
        free(replay->lanes[i].gaps);
    }
    name_index_clear(&replay->hosts);
    pair_index_clear(&replay->comms);
    pair_index_clear(&replay->memberships);
    free(replay->lanes);
    free(replay->clocks);
    free(replay->comm_sizes);
    free(replay);
}

size_t replay_rank_count(const struct replay *replay)
{
    return replay ? replay->lane_count : 0;
}

void replay_result_clear(struct replay_result *result)
{
    free(result->sites);
    free(result->codes);
    *result = (struct replay_result){0};
}

static int by_time(const void *left, const void *right)
{
    return SMALLER_FIRST(*(const double *)left, *(const double *)right);
}

/* Where the stretches begin, and then infinity. */
static double *find_openings(const struct replay *replay)
{
    enum { MOST_STRETCHES = 256 }; /* far more than a rank records */
    double *times = NULL;
    size_t count = 0, kept = 1;
    *APPEND(times, count) = -INFINITY;
    for (const struct lane *lane = replay->lanes; lane < replay->lanes + replay->lane_count; lane++)
        for (size_t i = 0; i < lane->gap_count; i++)
            *APPEND(times, count) = lane->gaps[i].until;
    *APPEND(times, count) = INFINITY;
    SORT(times, count, by_time);
    for (size_t i = 1; isfinite(times[i]) && kept < MOST_STRETCHES; i++)
        if (times[i] > times[kept - 1] + same_opening_s)
            times[kept++] = times[i];
    times[kept] = INFINITY;
    return times;
}

struct extent {
    double all_s, recorded_s;
};

/* Choose LANE's steps that end between START and END, up to the first that it left out. */
static void choose_steps(struct lane *lane, double start, double end, struct extent *extent)
{
    const struct step *steps = lane->steps;
    for (lane->first = lane->end; lane->first < lane->step_count && steps[lane->first].end < start;)
        lane->first++;
    for (lane->end = lane->first; lane->end < lane->step_count && steps[lane->end].end < end &&
                                  (lane->end == lane->first || !steps[lane->end].resumes);)
        lane->end++;
    start = fmax(start, lane->start);
    end = fmax(fmin(end, lane->stop), start);
    double recorded_s = end - start;
    for (const struct gap *gap = lane->gaps; gap < lane->gaps + lane->gap_count; gap++)
        recorded_s -= fmax(fmin(gap->until, end) - fmax(gap->from, start), 0);
    extent->all_s += end - start;
    extent->recorded_s += fmax(recorded_s, 0);
}

/* The site before STEP. After a gap, that is taken from the next time that the rank came there. */
static uint32_t site_before(const struct lane *lane, size_t step)
{
    enum { MOST_LOOKED_AT = 256 };
    const struct step *steps = lane->steps;
    for (size_t i = step; i && i < lane->step_count && i < step + MOST_LOOKED_AT; i++)
        if (!steps[i].resumes && steps[i].site == steps[step].site)
            return steps[i - 1].site;
    return INDEX_ABSENT;
}

static struct replayed_code *code_of(const struct replay *replay, const struct node *node,
                                     struct pair_index *ids, struct replay_result *result)
{
    const struct lane *lane = &replay->lanes[node->lane];
    uint32_t after = site_before(lane, node->step), before = lane->steps[node->step].site;
    uint32_t id = pair_index_add(ids, (uint64_t)after << 32 | before, node->lane);
    if (id == result->code_count)
        *APPEND(result->codes, result->code_count) =
            (struct replayed_code){lane->rank, after, before, 0, 0};
    return &result->codes[id];
}

static void add_stretch(struct replay *replay, double start, double weight, struct pair_index *ids,
                        struct replay_result *result)
{
    struct paths paths = {0};
    uint32_t last = replay_stretch(replay, start, weight, &paths, result);
    paths_settle(&paths);
    for (size_t id = 1; id < paths.count; id++)
        if (paths.nodes[id].caused_s > 0)
            code_of(replay, &paths.nodes[id], ids, result)->caused_s +=
                weight * paths.nodes[id].caused_s;
    for (; last; last = paths.nodes[last].parent)
        code_of(replay, &paths.nodes[last], ids, result)->critical_s +=
            weight * (paths.nodes[last].end - paths.nodes[last].start);
    free(paths.nodes);
}

static int by_rank(const void *left, const void *right)
{
    const struct replayed_code *a = left, *b = right;
    int order = SMALLER_FIRST(a->rank, b->rank);
    order = order ? order : SMALLER_FIRST(a->after, b->after);
    return order ? order : SMALLER_FIRST(a->before, b->before);
}

struct replay_result replay_run(struct replay *replay)
{
    struct replay_result result = {.sites = xcalloc(replay->site_count, sizeof *result.sites),
                                   .site_count = replay->site_count};
    struct pair_index ids = {0};
    struct extent whole = {0};
    double *openings = find_openings(replay);
    for (const double *start = openings; *start < INFINITY; start++) {
        struct extent extent = {0};
        for (size_t i = 0; i < replay->lane_count; i++)
            choose_steps(&replay->lanes[i], start[0], start[1], &extent);
        if (extent.recorded_s > 0)
            add_stretch(replay, *start, extent.all_s / extent.recorded_s, &ids, &result);
        whole.all_s += extent.all_s;
        whole.recorded_s += extent.recorded_s;
    }
    result.coverage = whole.all_s > 0 ? whole.recorded_s / whole.all_s : 0;
    SORT(result.codes, result.code_count, by_rank);
    pair_index_clear(&ids);
    free(openings);
    return result;
}
