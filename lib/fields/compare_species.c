/* compare_species.c: particles, paired by id and cpu. Those that come in the same order are
 * compared as they are read. The rest are dealt by id into piles small enough to sort. */
#include "base/error.h"
#include "base/memory.h"
#include "fields/compare.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { PILE_BYTES = 24 << 20, MOST_PILES = 400 };

struct side {
    struct plotfile_particles *particles;
    struct plotfile_batch batch;
    int columns;
    int64_t alone;
    double first_alone[2];
};

/* A row is the side's number, then the columns that both have, starting with id and cpu. */
struct pairing {
    struct side sides[2];
    const struct match *columns;
    int width;
    struct difference *differences; /* by place in a row */
    double *rows[2];
    FILE *piles[MOST_PILES];
    size_t pile_count;
    bool hasty;    /* pair by id alone whenever both sides come to the same one */
    bool doubtful; /* then an id that several particles share may have been paired wrongly */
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
        double distance = pair_distance(a[i], b[i]);
        if (distance > (into->mismatches ? INFINITY : into->max)) {
            into->id = a[ID];
            into->cpu = a[CPU];
            into->a = a[i];
            into->b = b[i];
        }
        bool mismatch = distance > 0 && !(isfinite(a[i]) && isfinite(b[i]));
        distance = mismatch ? 0 : distance;
        struct gap gap = {distance,
                          distance,
                          distance * distance,
                          isfinite(a[i]) ? fabs(a[i]) : 0,
                          mismatch,
                          isnan(a[i]) && isnan(b[i])};
        difference_add(into, gap, 1);
    }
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

/* tmpfile ignores TMPDIR, and /tmp is often small on a login node. */
static FILE *open_pile(void)
{
    const char *folder = getenv("TMPDIR");
    char *path = xasprintf("%s/rankwise-XXXXXX", folder && *folder ? folder : "/tmp");
    int fd = mkstemp(path);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd < 0 ? NULL : fdopen(fd, "w+");
}

static int set_aside(struct pairing *pairing, const double *row, struct error *err)
{
    uint64_t key[2];
    memcpy(key, row + ID, sizeof key);
    uint64_t hash = (key[0] ^ key[0] >> 29 ^ key[1] >> 13) * 0x9e3779b97f4a7c15U;
    FILE **pile = &pairing->piles[(hash >> 32) % pairing->pile_count];
    if ((*pile || (*pile = open_pile())) &&
        fwrite(row, sizeof *row, pairing->width, *pile) == (size_t)pairing->width)
        return 0;
    return error_system(err, "sorting particles in TMPDIR");
}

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
        pairing->doubtful |= same_particle(a, last);
        memcpy(last, a, sizeof last);
        if (got[0] && got[1] && same_particle(a, b) &&
            (pairing->hasty || compare_doubles(a + ID, b + ID, pairing->width - ID) == 0)) {
            compare_pair(pairing, a, b);
            continue;
        }
        pairing->doubtful = true;
        for (int side = 0; side < 2; side++)
            if (got[side] && set_aside(pairing, pairing->rows[side], err) < 0)
                return -1;
    }
}

static int compare_rows(const void *left, const void *right, void *width)
{
    const double *a = left, *b = right;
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
static void pair_sorted(struct pairing *pairing, const double *rows, int64_t count)
{
    int width = pairing->width;
    for (int64_t first = 0, end; first < count; first = end) {
        const double *row = rows + first * width;
        int64_t in_a = row[SIDE] == 0;
        for (end = first + 1; end < count && same_particle(row, rows + end * width); end++)
            in_a += rows[end * width + SIDE] == 0;
        int64_t in_b = end - first - in_a, pairs = in_a < in_b ? in_a : in_b;
        for (int64_t i = 0; i < pairs; i++)
            compare_pair(pairing, row + i * width, row + (in_a + i) * width);
        count_alone(&pairing->sides[0], row, in_a - pairs);
        count_alone(&pairing->sides[1], row, in_b - pairs);
    }
}

static int pair_pile(struct pairing *pairing, FILE *pile, struct error *err)
{
    size_t row_bytes = pairing->width * sizeof(double), count = ftello(pile) / row_bytes;
    double *rows = xcalloc(count, row_bytes);
    bool read = fseeko(pile, 0, SEEK_SET) == 0 && fread(rows, row_bytes, count, pile) == count;
    if (read) {
        qsort_r(rows, count, row_bytes, compare_rows, &pairing->width);
        pair_sorted(pairing, rows, (int64_t)count);
    }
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
        added->species = about->name;
        added->name = about->columns[pairing->columns[i - ID].in[0]];
    }
}

static int pair_all(struct pairing *pairing, const struct comparison *comparison,
                    struct match species, struct error *err)
{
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
    for (size_t i = 0; i < pairing->pile_count; i++) {
        if (pairing->piles[i] && status == 0)
            status = pair_pile(pairing, pairing->piles[i], err);
        if (pairing->piles[i])
            fclose(pairing->piles[i]);
        pairing->piles[i] = NULL;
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
    for (int i = FIRST_VALUE; i < pairing.width; i++)
        pairing.hasty &= !(pairing.doubtful && difference_exists(&pairing.differences[i]));
    if (status == 0 && !pairing.hasty)
        status = pair_all(&pairing, comparison, species, err);
    report(comparison, &pairing, a);
    free(pairing.differences);
    free(columns);
    free(what);
    return status;
}
