/* What each site asked for is known up to the rank's last instant, but what it had touched only as
 * of the last look. The rank's peak resident size, which the kernel keeps, bridges the two. */
#include "analysis/tables/heap_lines.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { KIB = 1024 };

/* fmax and fmin are calls into libm, which would be most of this file's cost. */
static double larger(double a, double b)
{
    return a > b ? a : b;
}

static double smaller(double a, double b)
{
    return a < b ? a : b;
}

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
    return larger(asked - looked, 0) * (looked > 0 ? (double)site->resident_bytes / looked : 1);
}

/* Of what was untouched, the part that is likely to have been touched since. */
static double older_of(const struct heap_site_record *site, double asked)
{
    enum { BEGUN_BYTES = 1 << 20 };
    double rest = larger(asked - (double)site->resident_bytes - fresh_of(site, asked), 0);
    return site->resident_bytes > BEGUN_BYTES ? rest : smaller(rest, BEGUN_BYTES);
}

static double touched_of(const struct heap_site_record *site, const struct shares *shares)
{
    double asked = asked_of(site, shares);
    if (shares->at_refusal) {
        double looked = (double)site->peak_looked_bytes;
        return looked > 0 ? smaller(asked, asked * (double)site->peak_resident_bytes / looked)
                          : asked;
    }
    return smaller(asked, (double)site->resident_bytes + shares->fresh * fresh_of(site, asked) +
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
    double other = larger((double)total->private_bytes - seen, 0) + (double)total->shared_bytes +
                   (double)total->file_bytes;
    double room = larger(memory->resident_bytes - other - kept, 0);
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
        touched = smaller(touched, (double)view->rank.peak_memory_bytes);
    return larger(touched, touched_of(site, shares));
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

static void settle(const struct heap_line *line, struct rank_memory *memory)
{
    memory->asked_bytes += line->asked_bytes;
    memory->touched_bytes += line->touched_bytes;
    if (line->where) {
        keep_largest(memory->by_touched, heap_holder_of(line), false);
        keep_largest(memory->by_asked, heap_holder_of(line), true);
    }
}

/* A line's paths need not peak together, so what they are known to have held at once is summed. */
struct line_sums {
    double small_bytes, most_touched;
    double touched[HEAP_POINTS]; /* if the line has a history */
};

/* Room that passes from one rank to the next. */
struct heap_scratch {
    struct heap_line *lines;
    struct line_sums *sums;
    uint32_t *line_ids; /* by spot + 1: the line that it last had, perhaps on an earlier rank */
    size_t line_room, sum_room, id_count;
};

static size_t find_line(struct merger *merger, struct heap_scratch *scratch, size_t *count,
                        uint32_t spot)
{
    size_t slot = spot == INDEX_ABSENT ? 0 : (size_t)spot + 1;
    while (scratch->id_count <= slot)
        *APPEND(scratch->line_ids, scratch->id_count) = 0;
    size_t id = scratch->line_ids[slot];
    if (id < *count && scratch->lines[id].spot == spot)
        return id;
    id = scratch->line_ids[slot] = (uint32_t)(*count)++;
    if (id == scratch->line_room) {
        (void)APPEND(scratch->lines, scratch->line_room);
        (void)APPEND(scratch->sums, scratch->sum_room);
    }
    struct heap_line *line = &scratch->lines[id];
    memset(line, 0, offsetof(struct heap_line, history));
    line->spot = spot;
    line->where = slot ? merger->code.spots[spot].frame : NULL;
    scratch->sums[id].small_bytes = scratch->sums[id].most_touched = 0;
    return id;
}

static void add_trend(struct heap_line *line, struct line_sums *sums,
                      const struct heap_trend_record *trend, double share_touched)
{
    if (!line->has_history) {
        memset(line->history, 0, sizeof line->history);
        memset(sums->touched, 0, sizeof sums->touched);
        line->has_history = true;
    }
    for (size_t i = 0; i < HEAP_POINTS; i++) {
        double asked = (double)trend->live_kib[i] * KIB;
        line->history[i] += asked;
        sums->touched[i] += asked * share_touched;
        sums->most_touched = larger(sums->most_touched, sums->touched[i]);
        line->asked_peak_bytes = larger(line->asked_peak_bytes, line->history[i]);
    }
}

static void add_site(struct heap_line *line, struct line_sums *sums, const struct view *view,
                     const struct heap_site_record *site, const struct shares *shares)
{
    double peak = peak_of(view, site, shares), touched = touched_of(site, shares);
    const struct heap_trend_record *trend = VIEW_GET(view, heap_trend, site->trend);
    if (trend)
        add_trend(line, sums, trend, peak / (double)site->peak_bytes);
    else
        sums->small_bytes += (double)site->peak_resident_bytes;
    line->asked_bytes += asked_of(site, shares);
    line->touched_bytes += touched;
    line->live_bytes += smaller(touched, (double)site->live_bytes);
    line->peak_bytes = larger(larger(line->peak_bytes, peak),
                              larger(line->touched_bytes, sums->most_touched + sums->small_bytes));
    line->asked_peak_bytes = larger(larger(line->asked_peak_bytes, (double)site->peak_bytes),
                                    larger(line->asked_bytes, line->peak_bytes));
}

/* Naming a path is what costs, so the smallest are left unnamed. */
static double least_named_bytes(const struct view *view)
{
    enum { PARTS = 2000, FLOOR = 32 << 10 };
    return larger((double)view->rank.peak_memory_bytes / PARTS, FLOOR);
}

const struct heap_line *heap_lines_of(struct merger *merger, struct heap_model *model,
                                      struct rank_memory *memory, size_t *count)
{
    const struct view *view = merger->view;
    bool failed = view->rank.state == RANK_SIGNALLED || view->rank.status;
    bool at_refusal = memory->refusal.bytes && !memory->refusal.recovered && failed;
    struct shares shares = find_shares(view, VIEW_RECORDS(view, heap), memory, at_refusal);
    double least = least_named_bytes(view);
    if (!model->scratch)
        model->scratch = xcalloc(1, sizeof *model->scratch);
    struct heap_scratch *scratch = model->scratch;
    *count = 0;
    VIEW_EACH (view, heap_site, site) {
        if (!site->peak_bytes)
            continue;
        uint32_t spot = INDEX_ABSENT;
        if ((double)site->peak_bytes >= least) {
            double peak = peak_of(view, site, &shares);
            spot = heap_spot_of(merger, site->path, peak >= 4 * least ? peak : 0);
        }
        size_t id = find_line(merger, scratch, count, spot);
        add_site(&scratch->lines[id], &scratch->sums[id], view, site, &shares);
    }
    for (size_t i = 0; i < *count; i++)
        settle(&scratch->lines[i], memory);
    double ending_s = at_refusal ? memory->refusal.before_end_s : merger->row->finalize_s;
    heap_find_growth(view, memory->wall_s - ending_s, scratch->lines, *count, memory);
    return scratch->lines;
}

void heap_scratch_destroy(struct heap_scratch *scratch)
{
    if (!scratch)
        return;
    free(scratch->lines);
    free(scratch->sums);
    free(scratch->line_ids);
    free(scratch);
}
