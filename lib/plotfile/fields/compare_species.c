/* compare_species.c: particles, paired by id and cpu. Those that come in the same order are
 * compared as they are read. The rest are dealt by id into piles small enough to hold. */
#include "common/error.h"
#include "common/memory.h"
#include "plotfile/fields/compare.h"
#include "plotfile/fields/scratch.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PILE_BYTES = 2 << 20, MOST_PILES = 400, PILE_BUFFER_BYTES = 32 << 10 };

struct side {
    struct plotfile_particles *particles;
    struct plotfile_batch batch;
    int columns;
    int64_t alone;
    double first_alone[2];
};

struct pile {
    FILE *file;
    char *buffer;
};

/* A row is the side's number, then the columns that both have, starting with id and cpu. */
struct pairing {
    struct side sides[2];
    const struct match *columns;
    int width;
    struct difference *differences; /* by place in a row */
    double *rows[2];
    struct pile piles[MOST_PILES];
    size_t pile_count;
    int64_t pair_count;
    /* Until the order is in doubt, particles are paired by id alone. That may be wrong if several
     * share an id, so any difference found by then means starting again without haste. */
    bool hasty, differed;
};

enum { SIDE, ID, CPU, FIRST_VALUE };

static int compare_doubles(const double *a, const double *b, int count)
{
    for (int i = 0; i < count; i++)
        if (pair_distance(a[i], b[i]) > 0)
            return isnan(a[i]) || a[i] > b[i] ? 1 : -1;
    return 0;
}

static bool same_particle(const double *a, const double *b)
{
    return a[ID] == b[ID] && a[CPU] == b[CPU];
}

static void compare_pair(struct pairing *pairing, const double *a, const double *b)
{
    for (int i = FIRST_VALUE; i < pairing->width; i++) {
        struct difference *into = &pairing->differences[i];
        if (fabs(a[i]) > into->largest && isfinite(a[i]))
            into->largest = fabs(a[i]);
        if (a[i] == b[i])
            continue;
        double distance = pair_distance(a[i], b[i]);
        pairing->differed |= distance > 0;
        if (distance > (into->mismatches ? INFINITY : into->max)) {
            into->id = a[ID];
            into->cpu = a[CPU];
            into->a = a[i];
            into->b = b[i];
        }
        if (isfinite(a[i]) && isfinite(b[i]))
            difference_add(into,
                           (struct gap){.max = distance,
                                        .sum = distance,
                                        .sum_of_squares = distance * distance},
                           0);
        else if (distance > 0)
            into->mismatches++;
        else
            into->shared_nans++;
    }
    pairing->pair_count++;
}

/* 1 with the side's next particle in its row, 0 at the end, or -1. */
static int next_row(struct pairing *pairing, int number, struct error *err)
{
    struct side *side = &pairing->sides[number];
    int status =
        side->batch.count ? 1 : plotfile_particles_next(side->particles, &side->batch, err);
    if (status <= 0)
        return status;
    pairing->rows[number][SIDE] = number;
    for (int i = ID; i < pairing->width; i++)
        pairing->rows[number][i] = side->batch.rows[pairing->columns[i - ID].in[number]];
    side->batch.rows += side->columns;
    side->batch.count--;
    return 1;
}

/* Its top half chooses the pile, and its bottom half the place in it. */
static uint64_t hash_of(const double *row)
{
    uint64_t key[2], hash = 0;
    memcpy(key, row + ID, sizeof key);
    for (int i = 0; i < 2; i++) {
        hash = (hash ^ key[i] ^ key[i] >> 32) * 0x9e3779b97f4a7c15U;
        hash ^= hash >> 32;
    }
    return hash;
}

static int open_pile(struct pile *pile)
{
    /* tmpfile ignores TMPDIR, and /tmp is often small on a login node. */
    const char *folder = getenv("TMPDIR");
    char *stem = xasprintf("%s/rankwise", folder && *folder ? folder : "/tmp");
    pile->file = scratch_open(stem);
    free(stem);
    pile->buffer = xreallocarray(NULL, PILE_BUFFER_BYTES, 1);
    return pile->file ? setvbuf(pile->file, pile->buffer, _IOFBF, PILE_BUFFER_BYTES) : -1;
}

static int set_aside(struct pairing *pairing, const double *row, struct error *err)
{
    struct pile *pile = &pairing->piles[(hash_of(row) >> 32) % pairing->pile_count];
    if ((pile->file || open_pile(pile) == 0) &&
        fwrite_unlocked(row, pairing->width * sizeof *row, 1, pile->file) == 1)
        return 0;
    return error_system(err, "sorting particles in TMPDIR");
}

/* Returns 1 if it must start again. */
static int read_both(struct pairing *pairing, struct error *err)
{
    double last[FIRST_VALUE] = {0, NAN, NAN};
    for (;;) {
        int got[2];
        for (int side = 0; side < 2; side++)
            if ((got[side] = next_row(pairing, side, err)) < 0)
                return -1;
        if (!got[0] && !got[1])
            return 0;
        const double *a = pairing->rows[0], *b = pairing->rows[1];
        bool in_step = got[0] && got[1] && same_particle(a, b);
        if (pairing->hasty && (!in_step || same_particle(a, last))) {
            pairing->hasty = false;
            if (pairing->differed)
                return 1;
        }
        memcpy(last, a, sizeof last);
        if (in_step &&
            (pairing->hasty || compare_doubles(a + ID, b + ID, pairing->width - ID) == 0)) {
            compare_pair(pairing, a, b);
            continue;
        }
        for (int side = 0; side < 2; side++)
            if (got[side] && set_aside(pairing, pairing->rows[side], err) < 0)
                return -1;
    }
}

static int compare_rows(const void *left, const void *right, void *width)
{
    const double *a = *(const double *const *)left, *b = *(const double *const *)right;
    int order = compare_doubles(a + ID, b + ID, 2);
    return order ? order : compare_doubles(a, b, *(int *)width);
}

static void count_alone(struct side *side, const double *row, int64_t count)
{
    if (count && !side->alone)
        memcpy(side->first_alone, row + ID, sizeof side->first_alone);
    side->alone += count;
}

/* Sorted, each particle's rows from A come before its rows from B. */
static void pair_sorted(struct pairing *pairing, const double *const *rows, size_t count)
{
    for (size_t first = 0, end; first < count; first = end) {
        const double *row = rows[first];
        size_t in_a = row[SIDE] == 0;
        for (end = first + 1; end < count && same_particle(row, rows[end]); end++)
            in_a += rows[end][SIDE] == 0;
        size_t in_b = end - first - in_a, pairs = in_a < in_b ? in_a : in_b;
        for (size_t i = first; i < first + pairs; i++)
            compare_pair(pairing, rows[i], rows[i + in_a]);
        count_alone(&pairing->sides[0], row, (int64_t)(in_a - pairs));
        count_alone(&pairing->sides[1], row, (int64_t)(in_b - pairs));
    }
}

/* Rows are counted into as many buckets, so that most buckets hold one pair and need no sorting. */
static void pair_rows(struct pairing *pairing, const double *rows, size_t count)
{
    const double **order = xcalloc(count, sizeof *order);
    size_t *starts = xcalloc(count + 1, sizeof *starts), width = pairing->width;
    for (size_t i = 0; i < count; i++)
        starts[(uint32_t)hash_of(rows + i * width) % count]++;
    for (size_t i = 0; i < count; i++)
        starts[i + 1] += starts[i];
    for (size_t i = 0; i < count; i++)
        order[--starts[(uint32_t)hash_of(rows + i * width) % count]] = rows + i * width;
    for (size_t i = 0; i < count; i++) {
        const double **bucket = order + starts[i];
        size_t size = starts[i + 1] - starts[i];
        if (size == 2 && bucket[0][SIDE] != bucket[1][SIDE] &&
            same_particle(bucket[0], bucket[1])) {
            bool swapped = bucket[0][SIDE] != 0;
            compare_pair(pairing, bucket[swapped], bucket[!swapped]);
        } else if (size) {
            qsort_r(bucket, size, sizeof *bucket, compare_rows, &pairing->width);
            pair_sorted(pairing, bucket, size);
        }
    }
    free(starts);
    free(order);
}

static int pair_pile(struct pairing *pairing, FILE *pile, struct error *err)
{
    size_t row_bytes = pairing->width * sizeof(double), count = ftello(pile) / row_bytes;
    double *rows = xreallocarray(NULL, count, row_bytes);
    bool read = fseeko(pile, 0, SEEK_SET) == 0 && fread(rows, row_bytes, count, pile) == count;
    if (read)
        pair_rows(pairing, rows, count);
    free(rows);
    return read ? 0 : error_system(err, "sorting particles in TMPDIR");
}

static void report(struct comparison *comparison, const struct pairing *pairing,
                   const struct plotfile_species *about)
{
    for (int number = 0; number < 2; number++) {
        const struct side *side = &pairing->sides[number];
        if (side->alone)
            comparison_fault(comparison,
                             "only %c has %" PRId64 " of the %s, such as id %.0f of cpu %.0f",
                             number ? 'B' : 'A', side->alone, about->name, side->first_alone[0],
                             side->first_alone[1]);
    }
    for (int i = FIRST_VALUE; i < pairing->width; i++) {
        struct difference *added = APPEND(comparison->differences, comparison->difference_count);
        *added = pairing->differences[i];
        added->count = pairing->pair_count;
        added->species = about->name;
        added->name = about->columns[pairing->columns[i - ID].in[0]];
    }
}

static int pair_all(struct pairing *pairing, const struct comparison *comparison,
                    struct match species, struct error *err)
{
    pairing->pair_count = 0;
    memset(pairing->differences, 0, pairing->width * sizeof *pairing->differences);
    for (int side = 0; side < 2; side++) {
        const struct plotfile *file = side ? comparison->b : comparison->a;
        pairing->sides[side] = (struct side){
            .particles = plotfile_particles_open(file, species.in[side]),
            .columns = plotfile_species(file, species.in[side])->column_count,
        };
        pairing->rows[side] = xcalloc(pairing->width, sizeof(double));
    }
    int status = read_both(pairing, err);
    for (struct pile *pile = pairing->piles; pile < pairing->piles + pairing->pile_count; pile++) {
        if (pile->file && status == 0)
            status = pair_pile(pairing, pile->file, err);
        if (pile->file)
            fclose(pile->file);
        free(pile->buffer);
        *pile = (struct pile){0};
    }
    for (int side = 0; side < 2; side++) {
        plotfile_particles_close(pairing->sides[side].particles);
        free(pairing->rows[side]);
    }
    return status;
}

int compare_species(struct comparison *comparison, struct match species, struct error *err)
{
    const struct plotfile_species *a = plotfile_species(comparison->a, species.in[0]);
    const struct plotfile_species *b = plotfile_species(comparison->b, species.in[1]);
    char *what = xasprintf("%s' component", a->name);
    int count;
    struct match *columns = comparison_match(comparison, what, a->columns, a->column_count,
                                             b->columns, b->column_count, &count);
    struct pairing pairing = {.columns = columns, .width = ID + count, .hasty = true};
    double bytes = (double)(a->count + b->count) * pairing.width * sizeof(double);
    pairing.pile_count = (size_t)fmin(1 + bytes / PILE_BYTES, MOST_PILES);
    pairing.differences = xcalloc(pairing.width, sizeof *pairing.differences);

    int status = pair_all(&pairing, comparison, species, err);
    if (status > 0)
        status = pair_all(&pairing, comparison, species, err);
    report(comparison, &pairing, a);
    free(pairing.differences);
    free(columns);
    free(what);
    return status;
}
