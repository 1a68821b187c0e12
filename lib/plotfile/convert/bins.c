#include "plotfile/convert/bins.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/index.h"

#include <stdlib.h>

enum { GUESS_BITS = 16, HELD_BYTES = 16 << 20 };

/* Particles as they are read, each with its box. */
struct finder {
    const struct plotfile *file;
    struct plotfile_particles *particles;
    int columns;
    struct plotfile_batch batch;
    uint32_t boxes[PIECE_CELLS];
    uint32_t last;                     /* of the last particle, which likely holds the next */
    uint32_t guesses[1 << GUESS_BITS]; /* the box that was last found in each neighbourhood */
};

/* Scattered particles are held until there are enough for each box to be worth a write. */
struct dealer {
    const struct bins *bins;
    bins_taker *take;
    void *context;
    int64_t *dealt[MOST_LEVELS]; /* by box */
    int columns, level;
    size_t held, room;
    double *rows;
    uint32_t *boxes;
};

static struct finder *finder_open(const struct bins *bins)
{
    struct finder *finder = xcalloc(1, sizeof *finder);
    finder->file = bins->file;
    finder->particles = plotfile_particles_open(bins->file, bins->species);
    finder->columns = bins->file->species[bins->species].about.column_count;
    return finder;
}

static void finder_close(struct finder *finder)
{
    plotfile_particles_close(finder->particles);
    free(finder);
}

/* A neighbourhood is no larger than the level's first box. */
static uint32_t *guess_for(struct finder *finder, const struct plotfile_level *grid,
                           const int32_t cell[3])
{
    uint32_t hash = 0;
    for (int axis = 0; axis < 3; axis++) {
        int bits = 63 - __builtin_clzll(box_length(&grid->boxes[0], axis));
        hash = (hash + ((uint32_t)cell[axis] >> bits)) * 0x9e3779b1U;
    }
    return &finder->guesses[hash >> (32 - GUESS_BITS)];
}

/* A particle that is in no box of its level stays with the one before it. */
static uint32_t box_of(struct finder *finder, const double *row)
{
    const struct plotfile_mesh *mesh = &finder->file->mesh;
    int level = finder->batch.level;
    const struct plotfile_level *grid = &mesh->levels[level];
    struct plotfile_box cell = {0};
    for (int axis = 0; axis < mesh->dim; axis++)
        cell.lo[axis] = cell.hi[axis] =
            mesh_index(mesh, level, axis, row[PLOTFILE_POSITION_COLUMN + axis]);
    if (box_contains(&grid->boxes[finder->last], &cell))
        return finder->last;
    uint32_t *guess = guess_for(finder, grid, cell.lo);
    if (*guess < grid->box_count && box_contains(&grid->boxes[*guess], &cell))
        return *guess;
    struct box_search search = box_search(source_index(finder->file, level), &cell);
    return box_search_next(&search) ? *guess = search.box : finder->last;
}

/* As plotfile_particles_next. */
static int finder_next(struct finder *finder, struct error *err)
{
    const struct plotfile_mesh *mesh = &finder->file->mesh;
    struct plotfile_batch *batch = &finder->batch;
    int status = plotfile_particles_next(finder->particles, batch, err);
    if (status <= 0)
        return status;
    while (batch->level >= mesh->level_count || !mesh->levels[batch->level].box_count)
        if (--batch->level < 0)
            return error_set(err, "%s has particles, but no box to put them in",
                             finder->file->path);
    if (finder->last >= mesh->levels[batch->level].box_count)
        finder->last = 0;
    for (size_t i = 0; i < batch->count; i++)
        finder->boxes[i] = finder->last = box_of(finder, batch->rows + i * finder->columns);
    return 1;
}

static int deal(struct dealer *dealer, size_t box, const double *rows, size_t count,
                struct error *err)
{
    const struct plotfile_level *grid = &dealer->bins->file->mesh.levels[dealer->level];
    if (!dealer->dealt[dealer->level])
        dealer->dealt[dealer->level] = xcalloc(grid->box_count, sizeof(int64_t));
    int64_t *dealt = &dealer->dealt[dealer->level][box];
    struct hand hand = {dealer->level, box, *dealt, (int64_t)count, rows};
    *dealt += hand.count;
    return dealer->take(dealer->context, &hand, err);
}

/* Each box's particles are chained together, in the order in which they came. */
static int deal_held(struct dealer *dealer, struct error *err)
{
    if (!dealer->held)
        return 0;
    size_t box_count = dealer->bins->file->mesh.levels[dealer->level].box_count;
    uint32_t *firsts = xcalloc(box_count, sizeof *firsts), *nexts = dealer->boxes; /* from 1 */
    for (; dealer->held; dealer->held--) {
        uint32_t box = dealer->boxes[dealer->held - 1];
        nexts[dealer->held - 1] = firsts[box];
        firsts[box] = dealer->held;
    }
    int status = 0;
    for (size_t box = 0; box < box_count; box++)
        for (size_t i = firsts[box]; i && status == 0; i = nexts[i - 1])
            status = deal(dealer, box, dealer->rows + (i - 1) * dealer->columns, 1, err);
    free(firsts);
    return status;
}

static int deal_batch(struct dealer *dealer, const struct finder *finder, struct error *err)
{
    const struct plotfile_batch *batch = &finder->batch;
    if ((batch->level != dealer->level || dealer->held + batch->count > dealer->room) &&
        deal_held(dealer, err) < 0)
        return -1;
    dealer->level = batch->level;
    size_t together = 1;
    while (together < batch->count && finder->boxes[together] == finder->boxes[0])
        together++;
    if (together == batch->count && !dealer->held)
        return deal(dealer, finder->boxes[0], batch->rows, batch->count, err);
    memcpy(dealer->boxes + dealer->held, finder->boxes, batch->count * sizeof *dealer->boxes);
    memcpy(dealer->rows + dealer->held * dealer->columns, batch->rows,
           batch->count * dealer->columns * sizeof *dealer->rows);
    dealer->held += batch->count;
    return 0;
}

int bins_deal(const struct bins *bins, bins_taker *take, void *context, struct error *err)
{
    struct finder *finder = finder_open(bins);
    struct dealer dealer = {
        .bins = bins, .take = take, .context = context, .columns = finder->columns};
    size_t row_bytes = dealer.columns * sizeof *dealer.rows;
    size_t all = bins->file->species[bins->species].about.count;
    dealer.room = all < HELD_BYTES / row_bytes ? all : HELD_BYTES / row_bytes;
    dealer.rows = xreallocarray(NULL, dealer.room, row_bytes);
    dealer.boxes = xreallocarray(NULL, dealer.room, sizeof *dealer.boxes);
    int status;
    while ((status = finder_next(finder, err)) > 0 &&
           (status = deal_batch(&dealer, finder, err)) == 0)
        continue;
    if (status == 0)
        status = deal_held(&dealer, err);
    for (int level = 0; level < MOST_LEVELS; level++)
        free(dealer.dealt[level]);
    free(dealer.boxes);
    free(dealer.rows);
    finder_close(finder);
    return status;
}

static int count_all(struct bins *bins, struct error *err)
{
    struct finder *finder = finder_open(bins);
    int status;
    while ((status = finder_next(finder, err)) > 0)
        for (size_t i = 0; i < finder->batch.count; i++, bins->count++) {
            double id = fabs(finder->batch.rows[i * finder->columns + PLOTFILE_ID_COLUMN]);
            bins->largest_id = id > bins->largest_id ? id : bins->largest_id;
            bins->counts[finder->batch.level][finder->boxes[i]]++;
        }
    finder_close(finder);
    return status;
}

int bins_count(struct bins *bins, struct conversion *conversion, int species, struct error *err)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    const struct plotfile_species *about = &conversion->file->species[species].about;
    *bins = (struct bins){
        .file = conversion->file, .species = species, .level_count = about->level_count};
    for (; bins->level_count > mesh->level_count; bins->level_count--)
        if (about->count_per_level[bins->level_count - 1])
            conversion_remark(conversion,
                              "the particles '%s' of finer levels are moved to level %d",
                              about->name, mesh->level_count - 1);
    for (int level = 0; level < mesh->level_count; level++)
        bins->counts[level] = xcalloc(mesh->levels[level].box_count, sizeof(int64_t));
    return count_all(bins, err);
}

void bins_free(struct bins *bins)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        free(bins->counts[level]);
}
