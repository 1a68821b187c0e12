/* checkpoint.h: the whole state of a run in one HDF5 file, which any number of ranks can read. */
#ifndef RANKWISE_SOLVER_CHECKPOINT_H
#define RANKWISE_SOLVER_CHECKPOINT_H

#include "solver/field.h"

#define CHECKPOINT_SUFFIX ".h5"

/* Fails in a build without HDF5, as then do the others. */
int checkpoint_check_support(struct error *err);

/* Collective. PATH appears whole or not at all; a file of that name becomes PATH.old.NUMBER. */
int checkpoint_write(const struct field *field, struct moment moment, const char *path,
                     struct error *err);

/* For one rank: what PATH is a checkpoint of. */
int checkpoint_describe(const char *path, struct problem *problem, struct moment *moment,
                        struct error *err);
/* Collective. FIELD has the grid that checkpoint_describe gave. */
int checkpoint_read(struct field *field, const char *path, struct error *err);

#endif
