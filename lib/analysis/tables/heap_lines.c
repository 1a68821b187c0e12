/* What each site asked for is known up to the rank's last instant, but what it had touched only as
 * of the last look. The rank's peak resident size, which the kernel keeps, bridges the two. */
#include "analysis/tables/heap_lines.h"

#include "common/growth.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { KIB = 1024, LEAST_RISE = 4 << 20 };

struct shares {
    bool at_refusal;
    double fresh, older; /* how much counts as touched since the last look: see touched_of */
    double unseen_bytes; /* by which the resident size peaked above all that the looks saw */
};

static double asked_of(const struct heap_site_record *site, const struct shares *shares)
{
    return (double)(shares->at_refusal ? site->failure_bytes : site->live_bytes);
}

/* Blocks since the last look are taken to be used like their site's earlier ones. */
static double fresh_of(const struct heap_site_record *site, double asked)
{
    double looked = (double)site->looked_bytes;
    return fmax(asked - looked, 0) * (looked > 0 ? (double)site->resident_bytes / looked : 1);
}

/* Of what was untouched, the part that is likely to have been touched since. */
static double older_of(const struct heap_site_record *site, double asked)
{
    enum { BEGUN_BYTES = 1 << 20 };
    double rest = fmax(asked - (double)site->resident_bytes - fresh_of(site, asked), 0);
    return site->resident_bytes > BEGUN_BYTES ? rest : fmin(rest, BEGUN_BYTES);
}

static double touched_of(const struct heap_site_record *site, const struct shares *shares)
{
    double asked = asked_of(site, shares);
    if (shares->at_refusal) {
        double looked = (double)site->peak_looked_bytes;
        return looked > 0 ? fmin(asked, asked * (double)site->peak_resident_bytes / looked) : asked;
    }
    return fmin(asked, (double)site->resident_bytes + shares->fresh * fresh_of(site, asked) +
                           shares->older * older_of(site, asked));
}

static struct shares find_shares(const struct view *view, const struct heap_record *total,
                                 const struct rank_memory *memory, bool at_refusal)
{
    double seen = 0, kept = 0, fresh = 0, older = 0, peaks = 0;
    VIEW_EACH (view, heap_site, site) {
        seen += (double)site->resident_bytes;
        kept += (double)MIN(site->resident_bytes, site->live_bytes);
        fresh += fresh_of(site, (double)site->live_bytes);
        older += older_of(site, (double)site->live_bytes);
        peaks += (double)site->peak_resident_bytes;
    }
    double other = fmax((double)total->private_bytes - seen, 0) + (double)total->shared_bytes +
                   (double)total->file_bytes;
    double room = fmax(memory->resident_bytes - other - kept, 0);
    struct shares shares = {.at_refusal = at_refusal,
                            .fresh = fresh > room ? room / fresh : 1,
                            .unseen_bytes = (double)view->rank.peak_memory_bytes - other - peaks};
    if (older > 0 && room - fresh > memory->resident_bytes / 10)
        shares.older = (room - fresh) / older;
    return shares;
}

static double peak_of(const struct view *view, const struct heap_site_record *site,
                      const struct shares *shares)
{
    double asked = (double)site->peak_bytes, looked = (double)site->peak_looked_bytes;
    double touched = looked > 0 ? asked * (double)site->peak_resident_bytes / looked : asked;
    if (asked - touched < shares->unseen_bytes * 1.25 || touched > asked)
        touched = asked;
    if (view->rank.peak_memory_bytes)
        touched = fmin(touched, (double)view->rank.peak_memory_bytes);
    return fmax(touched, touched_of(site, shares));
}

/* The points before the rank began to end: freeing its data, or waiting for the kernel to kill it.
 */
static size_t points_at_work(const struct merger *merger, const struct heap_record *total,
                             const struct rank_memory *memory, const struct shares *shares)
{
    double end_s = memory->wall_s -
                   (shares->at_refusal ? memory->refusal.before_end_s : merger->row->finalize_s);
    double before_end = fmax(end_s * 1e9 / (double)total->stride_ns + 1, 0);
    size_t count = (size_t)fmin(before_end, MIN(total->points, HEAP_POINTS)), least = count * 4 / 5;
    const uint32_t *kib = total->live_kib;
    for (size_t i = least; i + 1 < count; i++)
        if (kib[i + 1] < kib[i] / 2)
            return i + 1;
    bool was_killed = merger->view->rank.state != RANK_EXITED;
    while (was_killed && count > least && count > 1 && kib[count - 1] == kib[count - 2])
        count--;
    return count;
}

/* A container that doubles asks in leaps, and only its resident size shows the steady growth. */
static struct growth growth_by_doubling(const struct heap_line *line, const double *resident,
                                        size_t points)
{
    struct growth growth = growth_of(resident, points);
    double rise = growth.rate * (double)points / 2, last = points ? line->history[points - 1] : 0;
    bool explains = last > resident[points ? points - 1 : 0] / 2 && last > rise &&
                    last >= 1.9 * line->history[points / 2] && line->history[points / 2] > 0;
    return explains ? growth : (struct growth){0};
}

static void judge_growth(struct heap_line *line, const struct heap_record *total, size_t points)
{
    double resident[HEAP_POINTS] = {0}, step_s = (double)total->stride_ns / 1e9;
    for (size_t i = 0; i < points; i++)
        resident[i] = (double)total->resident_kib[i] * KIB;
    struct growth growth = growth_of(line->history, points);
    if (!(growth.rate > 0))
        growth = growth_by_doubling(line, resident, points);
    if (line->spot == INDEX_ABSENT ||
        growth.rate * (double)(points - growth.first) / 2 < LEAST_RISE)
        return;
    line->holder.bytes_per_s = growth.rate / step_s;
    line->holder.grew_from_s = (double)growth.first * step_s;
    line->holder.grown_bytes =
        fmin(growth.rate * (double)(points - growth.first), line->history[points - 1]);
}

static void keep_largest(struct heap_holder *largest, struct heap_holder holder, bool by_asked)
{
    for (struct heap_holder *kept = largest; kept < largest + HEAP_HOLDERS; kept++) {
        if (by_asked ? holder.asked_bytes > kept->asked_bytes
                     : holder.touched_bytes > kept->touched_bytes) {
            struct heap_holder displaced = *kept;
            *kept = holder;
            holder = displaced;
        }
    }
}

static void settle(struct heap_line *line, struct rank_memory *memory)
{
    const struct heap_holder *holder = &line->holder;
    memory->asked_bytes += holder->asked_bytes;
    memory->touched_bytes += holder->touched_bytes;
    if (!holder->where)
        return;
    keep_largest(memory->by_touched, *holder, false);
    keep_largest(memory->by_asked, *holder, true);
    if (holder->bytes_per_s > memory->leak.bytes_per_s)
        memory->leak = *holder;
}

/* A line's paths need not peak together, so what they are known to have held at once is summed. */
struct line_sums {
    double touched[HEAP_POINTS], small_bytes;
};

static void add_site(struct heap_line *line, struct line_sums *sums, const struct view *view,
                     const struct heap_site_record *site, const struct shares *shares)
{
    double peak = peak_of(view, site, shares), touched = touched_of(site, shares);
    double share = peak / fmax((double)site->peak_bytes, 1);
    line->holder.asked_bytes += asked_of(site, shares);
    line->holder.touched_bytes += touched;
    line->live_bytes += fmin(touched, (double)site->live_bytes);
    line->peak_bytes = fmax(fmax(line->peak_bytes, peak), line->holder.touched_bytes);
    line->asked_peak_bytes =
        fmax(fmax(line->asked_peak_bytes, (double)site->peak_bytes), line->holder.asked_bytes);
    const struct heap_trend_record *trend = VIEW_GET(view, heap_trend, site->trend);
    if (!trend)
        sums->small_bytes += (double)site->peak_resident_bytes;
    for (size_t i = 0; i < HEAP_POINTS; i++) {
        double asked = trend ? (double)trend->live_kib[i] * KIB : 0;
        line->history[i] += asked;
        sums->touched[i] += asked * share;
        line->peak_bytes = fmax(line->peak_bytes, sums->touched[i] + sums->small_bytes);
        line->asked_peak_bytes = fmax(line->asked_peak_bytes, line->history[i]);
    }
    line->asked_peak_bytes = fmax(line->asked_peak_bytes, line->peak_bytes);
}

/* Naming a path is what costs, so the smallest are left unnamed. */
static double least_named_bytes(const struct view *view, const struct shares *shares)
{
    enum { PARTS = 2000, FLOOR = 32 << 10 };
    double all = 0;
    VIEW_EACH (view, heap_site, site)
        all += peak_of(view, site, shares);
    return fmax(all / PARTS, FLOOR);
}

struct heap_line *heap_lines_of(struct merger *merger, struct heap_model *model,
                                struct rank_memory *memory, size_t *count)
{
    const struct view *view = merger->view;
    const struct heap_record *total = VIEW_RECORDS(view, heap);
    bool failed = view->rank.state == RANK_SIGNALLED || view->rank.status;
    bool at_refusal = memory->refusal.bytes && !memory->refusal.recovered && failed;
    struct shares shares = find_shares(view, total, memory, at_refusal);
    double least = least_named_bytes(view, &shares);
    struct heap_line *lines = NULL;
    struct line_sums *sums = NULL;
    struct pair_index ids = {0};
    size_t sum_count = *count = 0;
    VIEW_EACH (view, heap_site, site) {
        if (!site->peak_bytes)
            continue;
        bool is_named = (double)site->peak_bytes >= least;
        uint32_t spot = is_named ? heap_spot_of(merger, site->path) : INDEX_ABSENT;
        uint32_t id = pair_index_add(&ids, spot, 0);
        if (id >= *count) {
            *APPEND(lines, *count) = (struct heap_line){
                .holder.where = spot == INDEX_ABSENT ? NULL : merger->code.spots[spot].frame,
                .spot = spot};
            *APPEND(sums, sum_count) = (struct line_sums){0};
        }
        add_site(&lines[id], &sums[id], view, site, &shares);
        double peak = peak_of(view, site, &shares);
        if (peak >= 4 * least)
            heap_add_to_tree(merger, model, site->path, peak);
    }
    size_t points = total->stride_ns ? points_at_work(merger, total, memory, &shares) : 0;
    memory->settled_bytes = points ? (double)total->resident_kib[points - 1] * KIB : 0;
    for (size_t i = 0; i < *count; i++) {
        judge_growth(&lines[i], total, points);
        settle(&lines[i], memory);
    }
    pair_index_clear(&ids);
    free(sums);
    return lines;
}
