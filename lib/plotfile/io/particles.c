/* particles.c: a species' particles as rows of doubles, a batch at a time. */
#include "common/memory.h"
#include "plotfile/io/cursor.h"

#include <stdlib.h>

struct plotfile_particles {
    const struct plotfile *file;
    const struct species *species;
    struct cursor *cursor;
    size_t swarm;
    int64_t done; /* of that swarm */
    int64_t room;
    double *rows;
};

struct plotfile_particles *plotfile_particles_open(const struct plotfile *file, int species)
{
    struct plotfile_particles *particles = xcalloc(1, sizeof *particles);
    const struct species *kind = &file->species[species];
    int columns = kind->about.column_count;
    int widest = kind->row_width > columns ? kind->row_width : columns;
    particles->file = file;
    particles->species = kind;
    particles->cursor = cursor_open(file);
    particles->room = CURSOR_MOST_BYTES / (widest * (int64_t)sizeof(double));
    particles->rows = xcalloc(particles->room * columns, sizeof(double));
    return particles;
}

void plotfile_particles_close(struct plotfile_particles *particles)
{
    if (!particles)
        return;
    cursor_close(particles->cursor);
    free(particles->rows);
    free(particles);
}

/* In a checkpoint's encoding, the two integers are the halves of one word: a bit for a positive id,
 * 39 bits of its magnitude, and 24 of the cpu. */
static void decode_identity(const int32_t pair[2], bool wide, double *row)
{
    uint64_t word = (uint64_t)(uint32_t)pair[0] << 32 | (uint32_t)pair[1];
    int64_t magnitude = (int64_t)(word << 1 >> 25);
    row[PLOTFILE_ID_COLUMN] = wide ? (double)(word >> 63 ? magnitude : -magnitude) : pair[0];
    row[PLOTFILE_CPU_COLUMN] = wide ? (double)(word & 0xffffff) : pair[1];
}

static int read_integers(struct plotfile_particles *particles, const struct swarm *swarm,
                         int64_t count, struct error *err)
{
    const struct plotfile_species *about = &particles->species->about;
    int64_t each = 4 * (2 + about->int_count);
    const char *bytes = cursor_bytes(particles->cursor, swarm->file,
                                     swarm->offset + particles->done * each, count * each, err);
    for (int64_t i = 0; bytes && i < count; i++) {
        double *row = particles->rows + i * about->column_count;
        int32_t pair[2], value;
        memcpy(pair, bytes + i * each, sizeof pair);
        decode_identity(pair, particles->species->wide_ids, row);
        for (int column = 0; column < about->int_count; column++) {
            memcpy(&value, bytes + i * each + 4 * (2 + column), sizeof value);
            row[about->column_count - about->int_count + column] = value;
        }
    }
    return bytes ? 0 : -1;
}

/* A box holds all its particles' integers, and then all their reals. */
static int read_blocks(struct plotfile_particles *particles, const struct swarm *swarm,
                       int64_t count, struct error *err)
{
    const struct species *species = particles->species;
    int64_t offset = swarm->offset;
    if (species->has_integers) {
        if (read_integers(particles, swarm, count, err) < 0)
            return -1;
        offset += swarm->count * 4 * (2 + species->about.int_count);
    }
    int reals = particles->file->mesh.dim + species->about.real_count;
    int64_t width = species->float32 ? 4 : 8, each = reals * width;
    const char *bytes = cursor_bytes(particles->cursor, swarm->file,
                                     offset + particles->done * each, count * each, err);
    for (int64_t i = 0; bytes && i < count; i++) {
        double *row = particles->rows + i * species->about.column_count + PLOTFILE_POSITION_COLUMN;
        for (int column = 0; species->float32 && column < reals; column++) {
            float value;
            memcpy(&value, bytes + i * each + column * width, sizeof value);
            row[column] = value;
        }
        if (!species->float32)
            memcpy(row, bytes + i * each, each);
    }
    return bytes ? 0 : -1;
}

static int read_rows(struct plotfile_particles *particles, const struct swarm *swarm, int64_t count,
                     struct error *err)
{
    const struct species *species = particles->species;
    int64_t each = species->row_width * (int64_t)sizeof(double);
    const plotfile_value *stored = (const plotfile_value *)cursor_bytes(
        particles->cursor, swarm->file, swarm->offset + particles->done * each, count * each, err);
    double *out = particles->rows;
    for (int64_t i = 0; stored && i < count; i++)
        for (int column = 0; column < species->about.column_count; column++)
            *out++ = stored[i * species->row_width + species->slots[column]];
    return stored ? 0 : -1;
}

static int64_t keep_inside(struct plotfile_particles *particles, int64_t count)
{
    const struct plotfile_mesh *mesh = &particles->file->mesh;
    int columns = particles->species->about.column_count;
    int64_t kept = 0;
    for (int64_t i = 0; i < count; i++) {
        const double *row = particles->rows + i * columns;
        bool inside = true;
        for (int axis = 0; axis < mesh->dim; axis++) {
            double position = row[PLOTFILE_POSITION_COLUMN + axis];
            inside &= position >= mesh->prob_lo[axis] && position < mesh->prob_hi[axis];
        }
        if (inside)
            memmove(particles->rows + kept++ * columns, row, columns * sizeof *row);
    }
    return kept;
}

int plotfile_particles_next(struct plotfile_particles *particles, struct plotfile_batch *batch,
                            struct error *err)
{
    const struct species *species = particles->species;
    while (particles->swarm < species->swarm_count) {
        const struct swarm *swarm = &species->swarms[particles->swarm];
        int64_t left = swarm->count - particles->done;
        int64_t count = left < particles->room ? left : particles->room;
        if ((species->row_width ? read_rows : read_blocks)(particles, swarm, count, err) < 0)
            return -1;
        particles->done = count < left ? particles->done + count : 0;
        particles->swarm += count == left;
        if (particles->file->cropped)
            count = keep_inside(particles, count);
        *batch = (struct plotfile_batch){swarm->level, count, particles->rows};
        if (count)
            return 1;
    }
    return 0;
}
