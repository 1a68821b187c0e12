/* kernel.h: one time step of a block of rows. Every kernel does the same operations in the same
 * order, so all give the same bits. */
#ifndef RANKWISE_SOLVER_KERNEL_H
#define RANKWISE_SOLVER_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Rows start on a multiple of this many cells, and are padded to one with finite values. */
enum { ROW_ALIGNMENT = 8 };
/* Blocks run fastest with a multiple of this many planes. */
enum { KERNEL_PLANES = 4, KERNEL_MOST_ROWS = 64 };

enum term { ALONG_ROW, ACROSS_ROWS, ACROSS_PLANES, TERMS };

/* new = centre * old + the sum over terms of weight * (both neighbours). Rounding depends on the
 * order of the terms, which is that of the problem's own axes however it is turned. */
struct stencil {
    double centre, weights[TERMS];
    enum term first, last;
};

/* The value past one end of a row is scale * row[cell] + offset. */
struct row_end {
    int64_t cell;
    double scale, offset;
};

/* What all blocks of one pass share. In 2D a plane is a single row, and ROW_STRIDE is 0.
 *
 * The update is in place: a cell's new value is stored one row and one plane back, over a value
 * that no later cell needs. Strides are negative in a pass that runs backwards. */
struct kernel_rows {
    struct stencil stencil;
    int64_t width;
    int64_t segment; /* how much of a row to do at a time; a multiple of ROW_ALIGNMENT */
    ptrdiff_t row_stride, plane_stride;
    struct row_end ends[2];
    bool interleaved; /* see struct kernel */
};

struct kernel_block {
    double *first;
    int64_t rows, planes;
    /* Cells to fetch from memory meanwhile, for a later block. */
    const double *upcoming;
    int64_t upcoming_cells;
};

typedef void kernel_function(const struct kernel_rows *rows, const struct kernel_block *block);

/* Set WIDTH cells from ROW on to SCALE * (the cell INWARD from each) + OFFSET. */
typedef void kernel_fill(double *row, int64_t width, ptrdiff_t inward, double scale, double offset);

struct kernel {
    const char *name;
    bool (*runs_here)(void);
    kernel_function *step;
    kernel_fill *fill_ghosts;
    int longest_segment; /* in 3D; short ones stay in the first cache, but are fetched less well */
    /* If not 0, STEP is faster on 3D rows that are cut into this many equal parts and interleaved,
     * so that cell I of each part shares a vector. Such a row must have no halos along it. */
    int interleaved_parts;
};

/* The kernels that this processor runs, fastest first; NULL past the last. */
const struct kernel *kernel_available(int index);

/* The kernel called NAME, or the fastest if NAME is empty. NULL unless it runs here. */
const struct kernel *kernel_find(const char *name);

extern const struct kernel kernel_avx512, kernel_avx2, kernel_pair;

#endif
