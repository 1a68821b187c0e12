/* gpu_none.c: gpu.h in a build without CUDA, where no GPU ever opens. */
#include "solver/gpu.h"

#include "common/error.h"

static int refuse(struct error *err)
{
    return error_set(err, "device=gpu: this solver was built without CUDA; build it with "
                          "'make CUDA=1', or use device=cpu");
}

struct gpu *gpu_open(const struct gpu_options *options, struct error *err)
{
    (void)options;
    refuse(err);
    return NULL;
}

void gpu_close(struct gpu *gpu)
{
    (void)gpu;
}

void gpu_describe(const struct gpu *gpu, FILE *out)
{
    (void)gpu, (void)out;
}

int gpu_load(struct gpu *gpu, const struct field *field, struct error *err)
{
    (void)gpu, (void)field;
    return refuse(err);
}

int gpu_advance(struct gpu *gpu, int64_t now, int64_t steps, struct error *err)
{
    (void)gpu, (void)now, (void)steps;
    return refuse(err);
}

int gpu_fetch(struct gpu *gpu, struct error *err)
{
    (void)gpu;
    return refuse(err);
}
