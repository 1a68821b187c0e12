/* checkpoint_format.h: what a checkpoint holds beside its cells. Serial. */
#ifndef RANKWISE_SOLVER_CHECKPOINT_FORMAT_H
#define RANKWISE_SOLVER_CHECKPOINT_FORMAT_H

#include "solver/problem.h"

#include <fenv.h>
#include <hdf5.h>

#define CHECKPOINT_DATASET "phi"
#define CHECKPOINT_CHECKSUM "checksum"

/* Call before using HDF5, which raises floating-point exceptions of its own, and fesetenv(TRAPS)
 * afterwards. */
void checkpoint_enter_library(fenv_t *traps);

/* Return -1 with "WHAT PATH: HDF5's reason" in ERR. */
int checkpoint_error(struct error *err, const char *what, const char *path);

/* Create PATH with its attributes, and with room on the disk for every cell. */
int checkpoint_create(const char *path, const struct problem *problem, struct moment moment,
                      struct error *err);

/* BOX in the dataset's terms: DIM axes, slowest first. */
void checkpoint_slab(const struct problem *problem, const struct plotfile_box *box,
                     hsize_t start[3], hsize_t count[3]);

/* Read or write the attribute NAME, which must hold COUNT values. */
herr_t checkpoint_attribute(hid_t file, const char *name, hid_t type, int count, void *values,
                            bool write);

#endif
