/* rankwise_plotfile.h: read and write AMReX plotfiles. It needs no MPI.
 * Build with `pkg-config --cflags --libs rankwise-plotfile`.
 *
 * A call that can fail returns -1 or NULL, with the file and the field at fault in ERR. */
#ifndef RANKWISE_PLOTFILE_H
#define RANKWISE_PLOTFILE_H

#include <rankwise_error.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The mesh */

/* Both corners are inside. Axes past the mesh's dimension are 0. */
struct plotfile_box {
    int32_t lo[3], hi[3];
};

struct plotfile_level {
    struct plotfile_box domain; /* in cells; its low corner lies at prob_lo */
    double dx[3];
    int64_t step;
    size_t box_count;
    struct plotfile_box *boxes; /* without ghost cells */
    int32_t nodal[3];           /* 1 along an axis where values lie on nodes */
    int32_t ghost[3];           /* as found on disk; none are written */
};

enum plotfile_coordinates { PLOTFILE_CARTESIAN, PLOTFILE_RZ, PLOTFILE_SPHERICAL };

struct plotfile_mesh {
    int dim;
    double time; /* NaN for a bare MultiFab or FAB */
    enum plotfile_coordinates coordinates;
    double prob_lo[3], prob_hi[3];
    int variable_count;
    char **variables;
    int level_count;
    struct plotfile_level *levels;
};

/* How many cells of LEVEL + 1 span one of LEVEL along AXIS; 1 on the finest level. */
int plotfile_ratio(const struct plotfile_mesh *mesh, int level, int axis);

/* Reading */

struct plotfile;

/* Open a plotfile's folder, an HDF5 plotfile, a bare MultiFab (NAME or NAME_H) or a FAB. Headers
 * are read and checked; values are read on demand. Threads may share the result. */
struct plotfile *plotfile_open(const char *path, struct error *err);
void plotfile_close(struct plotfile *file); /* accepts NULL */

/* Valid until the file is closed. */
const struct plotfile_mesh *plotfile_mesh(const struct plotfile *file);

/* The index of the variable NAME. */
int plotfile_variable(const struct plotfile *file, const char *name, struct error *err);

/* Copy REGION of one level to VALUES, with cell (i,j,k) at
 * VALUES[(i - lo[0]) + (j - lo[1]) * STRIDE_J + (k - lo[2]) * STRIDE_K], however the level is cut
 * into boxes. Returns how many values were stored; those that no box holds are left as they were.
 */
int64_t plotfile_read(const struct plotfile *file, int level, int variable,
                      const struct plotfile_box *region, double *values, ptrdiff_t stride_j,
                      ptrdiff_t stride_k, struct error *err);

/* Values follow a line of text on disk, so they are aligned to nothing. */
typedef double plotfile_value __attribute__((aligned(1), may_alias));

/* One variable of one box. Little-endian float64 is mapped from the file and not copied. */
struct plotfile_view {
    struct plotfile_box box;
    const plotfile_value *values; /* of the box's low corner */
    ptrdiff_t stride_j, stride_k;
    bool copied;
    void *block; /* what plotfile_view_close releases */
    size_t block_size;
};

/* A view may outlive its file. */
int plotfile_view_open(struct plotfile_view *view, const struct plotfile *file, int level,
                       size_t box, int variable, struct error *err);
void plotfile_view_close(struct plotfile_view *view); /* accepts a zeroed or closed view */

static inline double plotfile_view_at(const struct plotfile_view *view, int i, int j, int k)
{
    return view->values[i - view->box.lo[0] + (j - view->box.lo[1]) * view->stride_j +
                        (k - view->box.lo[2]) * view->stride_k];
}

/* Particles */

/* A particle is a row of doubles: id, cpu, the position, the other reals, then the other integers.
 * A double holds each of them exactly. */
enum { PLOTFILE_ID_COLUMN, PLOTFILE_CPU_COLUMN, PLOTFILE_POSITION_COLUMN };

struct plotfile_species {
    char *name;
    char *version;             /* such as Version_Two_Dot_Zero_double */
    int real_count, int_count; /* beyond id, cpu and the position */
    int column_count;
    char **columns;
    int level_count;
    int64_t *count_per_level;
    int64_t count;
};

/* In the order of their names. NULL past the last. */
const struct plotfile_species *plotfile_species(const struct plotfile *file, int species);

struct plotfile_particles;

struct plotfile_batch {
    int level;
    size_t count;
    const double *rows; /* valid until the next call */
};

/* Go through the particles of a species that exists. */
struct plotfile_particles *plotfile_particles_open(const struct plotfile *file, int species);
/* 1 with some particles in BATCH, 0 at the end, or -1. */
int plotfile_particles_next(struct plotfile_particles *particles, struct plotfile_batch *batch,
                            struct error *err);
void plotfile_particles_close(struct plotfile_particles *particles); /* accepts NULL */

/* Writing
 *
 * A plotfile is built as a draft under a hidden name, and appears whole or not at all. Any number
 * of processes and threads may fill it: where each box goes follows from the mesh alone.
 *
 *     one process     draft = plotfile_draft_create(...); send plotfile_draft_folder(draft)
 *     the others      draft = plotfile_draft_join(folder, ...)
 *     each thread     plotfile_writer_open; plotfile_write, for its boxes; plotfile_writer_close
 *     the first       gather the ranges; plotfile_draft_commit
 *     every process   plotfile_draft_close
 */

struct plotfile_draft;
struct plotfile_writer;

struct plotfile_storage {
    int file_count; /* the most data files a level gets, each a run of boxes; 0 means 1 */
    bool float32;
};

/* Of finite values only. Start from {INFINITY, -INFINITY}. */
struct plotfile_range {
    double min, max;
};

/* MESH must outlive the draft. MESH and STORAGE must be the same in every process. */
struct plotfile_draft *plotfile_draft_create(const char *path, const struct plotfile_mesh *mesh,
                                             struct plotfile_storage storage, struct error *err);
struct plotfile_draft *plotfile_draft_join(const char *folder, const struct plotfile_mesh *mesh,
                                           struct plotfile_storage storage, struct error *err);
/* Where it is being built. Other files put here become part of the plotfile. */
const char *plotfile_draft_folder(const struct plotfile_draft *draft);

/* A writer holds one buffer of 512 KiB, and joins writes that follow each other on disk. */
struct plotfile_writer *plotfile_writer_open(const struct plotfile_draft *draft);

/* Write PART of one variable of a box, or all of it if PART is NULL. VALUES is laid out as for
 * plotfile_read. RANGE is widened to hold them. */
int plotfile_write(struct plotfile_writer *writer, int level, size_t box, int variable,
                   const struct plotfile_box *part, const plotfile_value *values,
                   ptrdiff_t stride_j, ptrdiff_t stride_k, struct plotfile_range *range,
                   struct error *err);

/* Write what is still buffered, and release WRITER whether or not that works. */
int plotfile_writer_close(struct plotfile_writer *writer, struct error *err);

/* Once every writer is closed: write the headers and give the plotfile its name. One that has the
 * name already is renamed NAME.old.NUMBER. RANGES holds, level after level and box after box, one
 * range for each variable. */
int plotfile_draft_commit(struct plotfile_draft *draft, const struct plotfile_range *ranges,
                          struct error *err);

/* Accepts NULL. In the process that created it, this removes a draft that was not committed. */
void plotfile_draft_close(struct plotfile_draft *draft);

#ifdef __cplusplus
}
#endif

#endif
