/* Sampled time by library, which makes a program with no symbols readable. */
#include "analysis/tables/libraries.h"

#include "analysis/tables/merger.h"
#include "common/memory.h"
#include "common/sort.h"

#include <stdlib.h>
#include <string.h>

/* A module has a row for each kind of code in it. */
struct library_row {
    const char *module; /* NULL for MPI's calls, Python's lines and code in no file */
    enum library_kind kind;
    struct spread self_s;
};

struct merge_libraries {
    struct pair_index ids;
    struct library_row *rows;
    uint32_t *of_function; /* 1 + the row, or 0 */
    size_t count, function_count;
};

static uint32_t find_row(struct merger *merger, const struct function_row *function)
{
    struct merge_libraries *merge = merger->libraries;
    const struct frame *place = &function->place;
    enum library_kind kind = function->is_mpi ? LIBRARY_MPI : library_kind_of(place);
    const char *module = place->python || kind == LIBRARY_MPI ? NULL : place->module;
    uint32_t id = pair_index_add(&merge->ids, (uintptr_t)module, kind);
    if (id == merge->count)
        *APPEND(merge->rows, merge->count) = (struct library_row){module, kind};
    return id;
}

void merge_library_time(struct merger *merger, uint32_t function, double time_s)
{
    if (!merger->libraries)
        merger->libraries = xcalloc(1, sizeof *merger->libraries);
    struct merge_libraries *merge = merger->libraries;
    while (merge->function_count <= function)
        (void)APPEND(merge->of_function, merge->function_count);
    uint32_t *row = &merge->of_function[function];
    if (!*row)
        *row = 1 + find_row(merger, &merger->profile->samples.functions[function]);
    spread_add(&merge->rows[*row - 1].self_s, merger->rank, time_s);
}

void merge_library_spinning(struct merger *merger, uint32_t function, double time_s)
{
    merger->profile->samples.spinning_s += time_s;
    if (time_s > 0)
        merge_library_time(merger, function, time_s);
}

static void end(struct merger *merger)
{
    struct merge_libraries *merge = merger->libraries;
    if (!merge)
        return;
    merger->merged->rows = merge->rows;
    merger->merged->count = merge->count;
    pair_index_clear(&merge->ids);
    free(merge->of_function);
    free(merge);
}

static int by_time(const void *left, const void *right)
{
    const struct library_share *a = left, *b = right;
    int order = LARGER_FIRST(a->time_s, b->time_s);
    return order ? order : SMALLER_FIRST(a->kind, b->kind);
}

/* ROWS come costliest first. */
static void sum_kinds(const struct library_row *rows, size_t count,
                      struct library_share shares[LIBRARY_KINDS])
{
    memset(shares, 0, LIBRARY_KINDS * sizeof *shares);
    for (size_t i = 0; i < count; i++) {
        struct library_share *share = &shares[rows[i].kind];
        share->kind = rows[i].kind;
        if (!share->time_s) {
            share->module = rows[i].module;
            share->module_s = rows[i].self_s.sum;
        }
        share->time_s += rows[i].self_s.sum;
    }
}

size_t libraries_summarise(const struct profile *profile,
                           struct library_share shares[LIBRARY_KINDS])
{
    struct data_table table = profile_list(profile, &libraries_table, IN_TEXT, SIZE_MAX);
    sum_kinds(table.rows, table.count, shares);
    table_clear(&table);
    const struct samples *samples = &profile->samples;
    double whole_s = samples->time_s.sum, on_lines_s = 0, in_libraries_s = 0;
    for (size_t i = 0; i < samples->line_count; i++)
        on_lines_s += samples->lines[i].time_s.sum;
    for (int kind = LIBRARY_MATHS; kind < LIBRARY_KINDS; kind++)
        in_libraries_s += shares[kind].time_s;
    if (on_lines_s >= whole_s / 2 && in_libraries_s <= whole_s / 10)
        return 0;
    for (struct library_share *share = shares; share < shares + LIBRARY_KINDS; share++)
        share->module = share->module_s > share->time_s / 2 ? share->module : NULL;
    qsort(shares, LIBRARY_KINDS, sizeof *shares, by_time);
    size_t count = 0;
    while (count < LIBRARY_KINDS && shares[count].time_s > whole_s / 100)
        count++;
    return count;
}

static void find(struct profile *profile, const struct merged_table *merged)
{
    struct library_share shares[LIBRARY_KINDS];
    sum_kinds(merged->rows, merged->count, shares);
    const struct library_share *blas = &shares[LIBRARY_REFERENCE_BLAS];
    if (blas->time_s < 0.1) /* a few samples prove nothing */
        return;
    /* Samples are summed over threads, so it is their share that says how much of the run it is. */
    double whole_s = libraries_whole_s(profile);
    double stake_s = blas->time_s / whole_s * profile->wall_s.avg;
    if (stake_s > blas->time_s / profile->samples.time_s.count)
        stake_s = blas->time_s / profile->samples.time_s.count;
    if (!profile_stake_matters(profile, stake_s))
        return;
    bool is_shared = blas->module && strstr(basename(blas->module), ".so");
    profile_add_finding(
        profile, (struct finding){"reference_blas", .stake_s = stake_s},
        "The reference BLAS, which is not tuned, takes %s of the time (in %s). OpenBLAS, BLIS or "
        "MKL is often several times as fast. %s",
        text_share(blas->time_s, whole_s).text, blas->module ? blas->module : "the program",
        is_shared ? "To use one with no rebuild, load its module, or put the folder of its "
                    "libblas.so.3 first in LD_LIBRARY_PATH."
                  : "Link with one of them instead, as with -lopenblas.");
}

static struct cell kind_name(struct cell_at at)
{
    return cell_string(library_kind_name(((const struct library_row *)at.row)->kind));
}

static struct cell module_name(struct cell_at at)
{
    const struct library_row *row = at.row;
    if (at.table->format & (IN_JSON | IN_CSV))
        return row->module ? cell_string(row->module) : kind_name(at);
    return row->module ? cell_string(basename(row->module)) : CELL_IS_ABSENT;
}

static const struct column columns[] = {
    {"kind", "What", COMPUTED(CELL_TEXT, kind_name), .flags = COLUMN_PLACE},
    {"module", "Library", COMPUTED(CELL_TEXT, module_name), .flags = COLUMN_NAME | COLUMN_CODE},
    {"self_s", "", FIELD(struct library_row, self_s), UNIT_SECONDS, COLUMN_MAIN},
    {0}};

static void list(const struct profile *profile, struct data_table *table)
{
    table->whole = libraries_whole_s(profile);
}

const struct profile_table libraries_table = {
    .key = "libraries",
    .section = "libraries",
    .title = "Libraries, by their own time",
    .if_empty = "No samples were recorded.",
    .columns = columns,
    .row_size = sizeof(struct library_row),
    .end = end,
    .find = find,
    .list = list,
};
