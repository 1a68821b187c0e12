#include "plotfile/convert/chombo_particles.h"

#include "common/error.h"
#include "common/memory.h"
#include "plotfile/io/sink.h"

#include <stdlib.h>

struct member {
    struct bins bins;
    int32_t *slots;              /* each column's place in a row */
    int64_t *spans[MOST_LEVELS]; /* the first row and the count, for each box */
};

struct particle_table {
    struct conversion *conversion;
    struct member *members;
    int member_count;
    char **columns;
    int width;
    int64_t offsets[MOST_LEVELS];

    /* While it is filled. */
    int species;
    double *row;
    struct sink sink;
};

/* Takes NAME over. A slot that this species has taken already, for a name it repeats, is passed. */
static int32_t slot_for(struct particle_table *table, char *name, const int32_t *taken, int count)
{
    for (int slot = 0; slot < table->width; slot++) {
        bool fits = strcmp(table->columns[slot], name) == 0;
        for (int i = 0; fits && i < count; i++)
            fits = taken[i] != slot;
        if (fits) {
            free(name);
            return slot;
        }
    }
    *APPEND(table->columns, table->width) = name;
    return table->width - 1;
}

/* These are yt's names. It reads only ASCII. */
static char *column_name(struct conversion *conversion, const struct plotfile_species *about,
                         int column)
{
    int dim = conversion->file->mesh.dim;
    if (strcmp(about->columns[column], "radius") == 0) {
        conversion_remark(conversion, "yt defines particle_radius itself, so in yt your component "
                                      "is called particle_radius_");
        return xstrdup("particle_radius_");
    }
    bool position = column >= PLOTFILE_POSITION_COLUMN && column < PLOTFILE_POSITION_COLUMN + dim;
    char *name = xasprintf("particle_%s%s", position ? "position_" : "", about->columns[column]);
    for (char *c = name; *c; c++)
        if (*c & 0x80)
            *c = '?';
    return name;
}

struct particle_table *particle_table_plan(struct conversion *conversion, struct error *err)
{
    const struct plotfile *file = conversion->file;
    struct particle_table *table = xcalloc(1, sizeof *table);
    table->conversion = conversion;
    if (file->species_count > 1)
        *APPEND(table->columns, table->width) = xstrdup("particle_species_number");
    for (int species = 0; species < file->species_count; species++) {
        const struct plotfile_species *about = &file->species[species].about;
        struct member *member = APPEND(table->members, table->member_count);
        member->slots = xcalloc(about->column_count, sizeof *member->slots);
        for (int i = 0; i < about->column_count; i++)
            member->slots[i] = slot_for(table, column_name(conversion, about, i), member->slots, i);
        int status = table->width > 3 * MOST_PARTICLE_COLUMNS
                         ? error_set(err, "%s has too many particle components", file->path)
                         : bins_count(&member->bins, conversion, species, err);
        if (status < 0) {
            particle_table_free(table);
            return NULL;
        }
    }
    return table;
}

static void describe_level(struct particle_table *table, const struct hdf5 *h5, hdf5_id group,
                           int level)
{
    size_t box_count = table->conversion->file->mesh.levels[level].box_count;
    int64_t *counts = xcalloc(box_count, sizeof *counts), rows = 0;
    for (int i = 0; i < table->member_count; i++)
        table->members[i].spans[level] = xcalloc(2 * box_count, sizeof(int64_t));
    for (size_t box = 0; box < box_count; box++)
        for (int i = 0; i < table->member_count; i++) {
            int64_t *span = &table->members[i].spans[level][2 * box];
            span[0] = rows;
            span[1] = table->members[i].bins.counts[level][box];
            rows += span[1];
            counts[box] += span[1];
        }
    /* Despite its name, this is the count for each box. */
    h5->table(group, "particles:offsets", HDF5_INT64, (int64_t)box_count, 0, counts);
    table->offsets[level] = h5->reserve(group, "particles:data", HDF5_FLOAT64, rows * table->width);
    free(counts);
}

static void describe_species(const struct particle_table *table, const struct hdf5 *h5,
                             hdf5_id parent, int species)
{
    const struct plotfile *file = table->conversion->file;
    const struct plotfile_species *about = &file->species[species].about;
    const struct member *member = &table->members[species];
    hdf5_id group = h5->group(parent, hdf5_numbered("", species).text);
    h5->put_text(group, "name", about->name);
    h5->put_text(group, "version", about->version);
    h5->put(group, "num_reals", HDF5_INT32, &about->real_count, 0);
    h5->put(group, "num_ints", HDF5_INT32, &about->int_count, 0);
    h5->put(group, "num_levels", HDF5_INT32, &member->bins.level_count, 0);
    h5->put(group, "row_width", HDF5_INT32, &table->width, 0);
    for (int i = 0; i < about->real_count + about->int_count; i++)
        h5->put_text(group, hdf5_numbered("component_", i).text,
                     about->columns[PLOTFILE_POSITION_COLUMN + file->mesh.dim + i]);
    h5->table(group, "columns", HDF5_INT32, about->column_count, 0, member->slots);
    for (int level = 0; level < member->bins.level_count; level++)
        h5->table(group, hdf5_numbered("level_", level).text, HDF5_INT64,
                  2 * (int64_t)file->mesh.levels[level].box_count, 0, member->spans[level]);
}

void particle_table_describe(struct particle_table *table, const struct hdf5 *h5, hdf5_id root,
                             const hdf5_id *levels)
{
    if (!table->member_count)
        return;
    for (int i = 0; i < table->width; i++)
        h5->put_text(root, hdf5_numbered("particle_component_", i).text, table->columns[i]);
    for (int level = 0; level < table->conversion->file->mesh.level_count; level++)
        describe_level(table, h5, levels[level], level);
    hdf5_id group = h5->group(root, "Species");
    for (int species = 0; species < table->member_count; species++)
        describe_species(table, h5, group, species);
}

static int write_hand(void *context, const struct hand *hand, struct error *err)
{
    struct particle_table *table = context;
    const struct member *member = &table->members[table->species];
    int columns = table->conversion->file->species[table->species].about.column_count;
    int64_t row_bytes = table->width * (int64_t)sizeof(double);
    int64_t offset = table->offsets[hand->level] +
                     (member->spans[hand->level][2 * hand->box] + hand->first) * row_bytes;
    for (int64_t i = 0; i < hand->count; i++, offset += row_bytes) {
        for (int column = 0; column < columns; column++)
            table->row[member->slots[column]] = hand->rows[i * columns + column];
        if (sink_bytes(&table->sink, offset, table->row, row_bytes, err) < 0)
            return -1;
    }
    return 0;
}

int particle_table_fill(struct particle_table *table, struct error *err)
{
    if (sink_open(&table->sink, table->conversion->draft, err) < 0)
        return -1;
    table->row = xcalloc(table->width, sizeof *table->row);
    for (table->species = 0; table->species < table->member_count; table->species++) {
        /* The first column is the species' number, or the id if there is only one species. */
        for (int slot = 0; slot < table->width; slot++)
            table->row[slot] = slot ? NAN : (double)table->species;
        if (bins_deal(&table->members[table->species].bins, write_hand, table, err) < 0)
            return -1;
    }
    return sink_close(&table->sink, err);
}

void particle_table_free(struct particle_table *table)
{
    if (!table)
        return;
    struct error ignored;
    sink_close(&table->sink, &ignored);
    for (int i = 0; i < table->member_count; i++) {
        for (int level = 0; level < MOST_LEVELS; level++)
            free(table->members[i].spans[level]);
        bins_free(&table->members[i].bins);
        free(table->members[i].slots);
    }
    while (table->width)
        free(table->columns[--table->width]);
    free(table->columns);
    free(table->members);
    free(table->row);
    free(table);
}
