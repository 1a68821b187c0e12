/* The code that ranks waited for, and the code on the critical path. The replay gives each as the
 * stretch between two MPI calls on one rank; samples taken after the first tell its functions. */
#include "analysis/tables/waits.h"

#include "analysis/tables/history.h"
#include "analysis/tables/merger.h"
#include "common/memory.h"

#include <math.h>
#include <stdlib.h>

enum { ALL_RANKS = -1 };

struct part {
    uint32_t function, next; /* `next` is 1 + an index, or 0 */
    double time_s;
};

/* What ran after each MPI site, on each rank and on the average one. */
struct mixes {
    struct pair_index mix_ids, part_ids;
    uint32_t *firsts; /* of each mix, as `next` is */
    struct part *parts;
    size_t mix_count, part_count;
};

static void mix_add(struct mixes *mixes, int32_t rank, const struct history_moment *moment,
                    double time_s)
{
    uint32_t mix = pair_index_add(&mixes->mix_ids, moment->after, (uint32_t)rank);
    if (mix == mixes->mix_count)
        (void)APPEND(mixes->firsts, mixes->mix_count);
    uint32_t id = pair_index_add(&mixes->part_ids, mix, moment->function);
    if (id == mixes->part_count) {
        *APPEND(mixes->parts, mixes->part_count) =
            (struct part){moment->function, mixes->firsts[mix], 0};
        mixes->firsts[mix] = id + 1;
    }
    mixes->parts[id].time_s += time_s;
}

static struct mixes mixes_of(const struct merge_history *history)
{
    struct mixes mixes = {0};
    for (size_t i = 0; history && i < history->rank_count; i++) {
        const struct rank_history *rank = &history->ranks[i];
        for (size_t at = 0; at < rank->moment_count; at++) {
            const struct history_moment *moment = &rank->moments[at];
            double time_s = rank->wall_s / (double)rank->moment_count;
            if (moment->activity == DOING_MPI || moment->activity == DOING_STARTUP ||
                moment->function == INDEX_ABSENT)
                continue;
            mix_add(&mixes, rank->rank, moment, time_s);
            mix_add(&mixes, ALL_RANKS, moment, time_s / (double)history->rank_count);
        }
    }
    return mixes;
}

static void mixes_clear(struct mixes *mixes)
{
    pair_index_clear(&mixes->mix_ids);
    pair_index_clear(&mixes->part_ids);
    free(mixes->firsts);
    free(mixes->parts);
}

/* PART's time, beyond that of the same function in the mix USUAL if there is one. */
static double excess_of(const struct mixes *mixes, const struct part *part, uint32_t usual)
{
    uint32_t id = pair_index_find(&mixes->part_ids, usual, part->function);
    return fmax(part->time_s - (id == INDEX_ABSENT ? 0 : mixes->parts[id].time_s), 0);
}

static double sum_of(const struct mixes *mixes, uint32_t mix, uint32_t usual)
{
    double sum_s = 0;
    for (uint32_t id = mixes->firsts[mix]; id; id = mixes->parts[id - 1].next)
        sum_s += excess_of(mixes, &mixes->parts[id - 1], usual);
    return sum_s;
}

struct charge {
    uint32_t row;
    int32_t rank;
    double time_s;
};

struct charger {
    struct merger *merger;
    struct mixes mixes;
    struct charge *charges; /* by rank */
    size_t charge_count;
};

/* FUNCTION is INDEX_ABSENT for code with no samples, which is known by the call after it. */
static void charge(struct charger *charger, const struct replayed_code *code, uint32_t function,
                   double time_s)
{
    struct merger *merger = charger->merger;
    struct code_row *row = merge_row(merger, function, function == INDEX_ABSENT ? code->before : 0);
    if (function != INDEX_ABSENT) {
        row->function = merger->history->functions[function].name;
        row->frame = merger->history->functions[function].frame;
    }
    if (time_s > row->before_s) {
        row->before = merger->waits->sites[code->before];
        row->before_s = time_s;
    }
    spread_add(&row->time_s, code->rank, time_s);
    *APPEND(charger->charges, charger->charge_count) = (struct charge){
        (uint32_t)(row - (struct code_row *)merger->merged->rows), code->rank, time_s};
}

/* What makes a rank late is what it does beyond the others, if it clearly does more. */
static void share_out(struct charger *charger, const struct replayed_code *code, double time_s,
                      bool by_excess)
{
    const struct mixes *mixes = &charger->mixes;
    const struct merge_waits *waits = charger->merger->waits;
    uint32_t after =
        code->after == INDEX_ABSENT ? waits->start_spot : waits->sites[code->after].spot;
    uint32_t usual = pair_index_find(&mixes->mix_ids, after, (uint32_t)ALL_RANKS);
    uint32_t mix = pair_index_find(&mixes->mix_ids, after, (uint32_t)code->rank);
    if (usual == INDEX_ABSENT) {
        charge(charger, code, INDEX_ABSENT, time_s);
        return;
    }
    mix = mix == INDEX_ABSENT ? usual : mix;
    if (!by_excess || sum_of(mixes, mix, usual) < 0.1 * sum_of(mixes, mix, INDEX_ABSENT))
        usual = INDEX_ABSENT;
    double sum_s = sum_of(mixes, mix, usual);
    for (uint32_t id = mixes->firsts[mix]; id; id = mixes->parts[id - 1].next) {
        double share = excess_of(mixes, &mixes->parts[id - 1], usual) / sum_s;
        if (share >= 0.01)
            charge(charger, code, mixes->parts[id - 1].function, share * time_s);
    }
}

static void name_ranks(const struct charger *charger)
{
    const struct merged_table *merged = charger->merger->merged;
    struct code_row *rows = merged->rows;
    struct charge *sums = xcalloc(merged->count, sizeof *sums);
    for (size_t i = 0; i < merged->count; i++)
        spread_end(&rows[i].time_s, charger->merger->recorded);
    for (size_t i = 0; i < charger->charge_count; i++) {
        struct charge charge = charger->charges[i], *sum = &sums[charge.row];
        charge.time_s += sum->rank == charge.rank ? sum->time_s : 0;
        *sum = charge;
        if (charge.time_s >= rows[charge.row].time_s.max / 2)
            rankset_add(&rows[charge.row].ranks, charge.rank);
    }
    free(sums);
}

/* The windows give shares, and the factors the whole. */
static void add_rows(struct merger *merger, bool critical)
{
    const struct efficiency *efficiency = &merger->profile->efficiency;
    if (!efficiency->method)
        return;
    const struct replay_result *result = &merger->waits->result;
    double whole_s = efficiency->span_s * efficiency->factors[FACTOR_TRANSFER], seen_s = 0;
    if (!critical) {
        whole_s *= merger->recorded;
        for (size_t i = 0; i < merger->profile->rank_count; i++)
            whole_s -= merger->profile->rank_rows[i].useful_s;
    }
    for (size_t i = 0; i < result->code_count; i++)
        seen_s += critical ? result->codes[i].critical_s : result->codes[i].caused_s;
    struct charger charger = {merger, mixes_of(merger->history)};
    for (size_t i = 0; i < result->code_count; i++) {
        const struct replayed_code *code = &result->codes[i];
        double time_s = (critical ? code->critical_s : code->caused_s) * whole_s / seen_s;
        if (time_s > 0)
            share_out(&charger, code, time_s, !critical);
    }
    name_ranks(&charger);
    mixes_clear(&charger.mixes);
    free(charger.charges);
}

static void end_late(struct merger *merger)
{
    add_rows(merger, false);
}

static void end_critical(struct merger *merger)
{
    add_rows(merger, true);
}

static void clear(struct merged_table *merged)
{
    for (size_t i = 0; i < merged->count; i++)
        rankset_clear(&((struct code_row *)merged->rows)[i].ranks);
}

char *code_row_label(const struct code_row *row)
{
    char *call = wait_row_label(&row->before);
    char *label = xasprintf("%s%s before %s", row->function ? row->function : "the code",
                            row->function ? "," : "", call);
    free(call);
    return label;
}

static struct cell label(struct cell_at at)
{
    return cell_owned_string(code_row_label(at.row));
}

static struct cell total(struct cell_at at)
{
    return cell_real(((const struct code_row *)at.row)->time_s.sum);
}

static struct cell share(struct cell_at at)
{
    return cell_share(((const struct code_row *)at.row)->time_s.sum, at.table->whole);
}

static struct cell before(struct cell_at at)
{
    return (struct cell){CELL_OBJECT, .rows = &((const struct code_row *)at.row)->before};
}

static const struct column before_columns[] = {
    {"name", NULL, FIELD(struct wait_row, name)}, FRAME_KEYS(struct wait_row, place), {0}};

#define ROW struct code_row
static const struct column columns[] = {
    {"function", NULL, FIELD(ROW, function)},
    {NULL, "Code", COMPUTED(CELL_TEXT, label), .flags = COLUMN_NAME | COLUMN_CODE},
    {"share", "Share", COMPUTED(CELL_REAL, share), UNIT_SHARE, COLUMN_BAR},
    {"time_s", "Time", COMPUTED(CELL_REAL, total), UNIT_SECONDS, COLUMN_MAIN},
    {"ranks", "On ranks", FIELD(ROW, ranks)},
    {"before", NULL, COMPUTED(CELL_OBJECT, before), .only = IN_JSON, .inner = before_columns},
    {0}};

/* People are spared the rows of under 1%. */
static void list(const struct profile *profile, struct data_table *table)
{
    (void)profile;
    const struct code_row *rows = table->rows;
    table->whole = 0;
    for (size_t i = 0; i < table->count; i++)
        table->whole += rows[i].time_s.sum;
    while (table->format & (IN_TEXT | IN_HTML) && table->count &&
           rows[table->count - 1].time_s.sum < table->whole / 100)
        table->count--;
}

const struct profile_table late_code_table = {
    .key = "late_code",
    .section = "late",
    .title = "Who caused the waiting, summed over the ranks that waited",
    .if_empty = "No waiting was traced to its cause.",
    .columns = columns,
    .row_size = sizeof(struct code_row),
    .end = end_late,
    .clear = clear,
    .list = list,
};

const struct profile_table critical_path_table = {
    .key = "critical_path",
    .section = "critical",
    .title = "The critical path: only making this faster ends the run sooner",
    .if_empty = "No calls were replayed, so the critical path is not known.",
    .columns = columns,
    .row_size = sizeof(struct code_row),
    .end = end_critical,
    .clear = clear,
    .list = list,
};
