#include "convert/bins.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/sort.h"
#include "plotfile/index.h"

#include <stdlib.h>

struct dealer {
    const struct bins *bins;
    size_t last[MOST_LEVELS];    /* the box of the last particle, which likely holds the next */
    int64_t *dealt[MOST_LEVELS]; /* by box */
    uint64_t *keys;              /* of a batch: the box, then the place in the batch */
    double *rows;                /* a batch in that order */
};

/* A particle that is in no box of its level stays with the one before it. */
static size_t box_of(struct dealer *dealer, int level, const double *row)
{
    const struct plotfile *file = dealer->bins->file;
    struct plotfile_box cell = {0};
    for (int axis = 0; axis < file->mesh.dim; axis++)
        cell.lo[axis] = cell.hi[axis] =
            mesh_index(&file->mesh, level, axis, row[PLOTFILE_POSITION_COLUMN + axis]);
    if (!box_contains(&file->mesh.levels[level].boxes[dealer->last[level]], &cell)) {
        struct box_search search = box_search(source_index(file, level), &cell);
        if (box_search_next(&search))
            dealer->last[level] = search.box;
    }
    return dealer->last[level];
}

static int deal_batch(struct dealer *dealer, const struct plotfile_batch *batch, bins_taker *take,
                      void *context, struct error *err)
{
    const struct plotfile *file = dealer->bins->file;
    int columns = file->species[dealer->bins->species].about.column_count;
    int level = batch->level < file->mesh.level_count ? batch->level : file->mesh.level_count - 1;
    while (level > 0 && !file->mesh.levels[level].box_count)
        level--;
    if (!file->mesh.levels[level].box_count)
        return error_set(err, "%s has particles, but no box to put them in", file->path);

    bool sorted = true;
    for (size_t i = 0; i < batch->count; i++) {
        dealer->keys[i] = (uint64_t)box_of(dealer, level, batch->rows + i * columns) << 32 | i;
        sorted &= !i || dealer->keys[i] > dealer->keys[i - 1];
    }
    if (!sorted)
        qsort(dealer->keys, batch->count, sizeof *dealer->keys, sort_by_uint64);
    for (size_t i = 0; !sorted && i < batch->count; i++)
        memcpy(dealer->rows + i * columns,
               batch->rows + (uint32_t)dealer->keys[i] * (size_t)columns, columns * sizeof(double));

    for (size_t first = 0, end; first < batch->count; first = end) {
        size_t box = dealer->keys[first] >> 32;
        for (end = first; end < batch->count && dealer->keys[end] >> 32 == box;)
            end++;
        struct hand hand = {level, box, dealer->dealt[level][box], (int64_t)(end - first),
                            (sorted ? batch->rows : dealer->rows) + first * columns};
        dealer->dealt[level][box] += hand.count;
        if (take(context, &hand, err) < 0)
            return -1;
    }
    return 0;
}

int bins_deal(const struct bins *bins, bins_taker *take, void *context, struct error *err)
{
    const struct plotfile_mesh *mesh = &bins->file->mesh;
    struct dealer dealer = {.bins = bins,
                            .keys = xcalloc(PIECE_CELLS, sizeof(uint64_t)),
                            .rows = xcalloc(PIECE_CELLS, sizeof(double))};
    for (int level = 0; level < mesh->level_count; level++)
        dealer.dealt[level] = xcalloc(mesh->levels[level].box_count, sizeof(int64_t));
    struct plotfile_particles *particles = plotfile_particles_open(bins->file, bins->species);
    struct plotfile_batch batch;
    int status;
    while ((status = plotfile_particles_next(particles, &batch, err)) > 0 &&
           (status = deal_batch(&dealer, &batch, take, context, err)) == 0)
        continue;
    plotfile_particles_close(particles);
    for (int level = 0; level < mesh->level_count; level++)
        free(dealer.dealt[level]);
    free(dealer.keys);
    free(dealer.rows);
    return status;
}

static int count_hand(void *context, const struct hand *hand, struct error *err)
{
    (void)err;
    struct bins *bins = context;
    int columns = bins->file->species[bins->species].about.column_count;
    bins->counts[hand->level][hand->box] += hand->count;
    bins->count += hand->count;
    for (int64_t i = 0; i < hand->count; i++)
        bins->largest_id =
            fmax(bins->largest_id, fabs(hand->rows[i * columns + PLOTFILE_ID_COLUMN]));
    return 0;
}

int bins_count(struct bins *bins, struct conversion *conversion, int species, struct error *err)
{
    const struct plotfile_mesh *mesh = &conversion->file->mesh;
    const struct plotfile_species *about = &conversion->file->species[species].about;
    *bins = (struct bins){
        .file = conversion->file, .species = species, .level_count = about->level_count};
    for (; bins->level_count > mesh->level_count; bins->level_count--)
        if (about->count_per_level[bins->level_count - 1])
            conversion_remark(conversion, "the '%s' of finer levels are put on level %d",
                              about->name, mesh->level_count - 1);
    for (int level = 0; level < mesh->level_count; level++)
        bins->counts[level] = xcalloc(mesh->levels[level].box_count, sizeof(int64_t));
    return bins_deal(bins, count_hand, bins, err);
}

void bins_free(struct bins *bins)
{
    for (int level = 0; level < MOST_LEVELS; level++)
        free(bins->counts[level]);
}
