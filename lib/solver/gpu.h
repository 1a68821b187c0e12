/* gpu.h: advancing a field on one GPU a rank. The field's own cells serve for input and output. */
#ifndef RANKWISE_SOLVER_GPU_H
#define RANKWISE_SOLVER_GPU_H

#include "solver/field.h"

#include <stdio.h>

struct gpu_options {
    bool aware_mpi;    /* MPI can send from the GPU's memory */
    bool synchronise;  /* zones wait for their kernels */
    bool check_finite; /* in place of floating-point traps */
};

struct gpu;

/* All are collective, and fail on every rank if they do on any. */

/* Choose this rank's GPU. It fails in a build without CUDA. */
struct gpu *gpu_open(const struct gpu_options *options, struct error *err);
void gpu_close(struct gpu *gpu); /* accepts NULL */

/* Rank 0 says which rank has which GPU, unless its OUT is NULL. */
void gpu_describe(const struct gpu *gpu, FILE *out);

/* Copy FIELD, which was created for a GPU and outlives it, to the GPU. */
int gpu_load(struct gpu *gpu, const struct field *field, struct error *err);
/* Go on from step NOW by STEPS steps, which are fewer than 8000. */
int gpu_advance(struct gpu *gpu, int64_t now, int64_t steps, struct error *err);
/* Bring the field's own cells up to date. */
int gpu_fetch(struct gpu *gpu, struct error *err);

#endif
