/* gpu_cuda.c: the GPU holds two copies of the rank's one patch, laid out as the host's is. Each
 * pass reads one and writes the other. */
#include "solver/gpu.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/text.h"
#include "solver/assert.h"
#include "solver/cuda/device.h"
#include "solver/halo.h"
#include "solver/world.h"

#include <err.h>
#include <inttypes.h>
#include <mpi.h>
#include <rankwise.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

struct placement {
    char host[64];
    struct device_info device;
};

struct gpu {
    struct gpu_options options;
    struct placement placement;
    const struct field *field;
    struct patch patch; /* its cells are the current copy */
    double *spare;
    size_t bytes; /* of each copy; 0 on an idle rank */
    struct halo *halo;
    uint64_t *first_fault;
    bool fetched;
};

static int agree(const struct gpu *gpu, const char *failure, struct error *err)
{
    return world_agree(failure ? error_set(err, "device=gpu: rank %d on %s: %s", world_rank(),
                                           gpu->placement.host, failure)
                               : 0,
                       err);
}

struct gpu *gpu_open(const struct gpu_options *options, struct error *err)
{
    RANKWISE_ZONE("gpu start");
    struct gpu *gpu = xcalloc(1, sizeof *gpu);
    gpu->options = *options;
    gethostname(gpu->placement.host, sizeof gpu->placement.host - 1);
    const char *failure =
        device_open(world_local_rank(), options->synchronise, &gpu->placement.device);
    if (agree(gpu, failure, err) == 0)
        return gpu;
    free(gpu);
    return NULL;
}

void gpu_close(struct gpu *gpu)
{
    if (!gpu)
        return;
    halo_destroy(gpu->halo);
    device_free(gpu->patch.cells.values, false);
    device_free(gpu->spare, false);
    device_free(gpu->first_fault, false);
    free(gpu);
}

/* By UUID, since a rank that sees only its own GPU calls it number 0. */
static int by_device(const void *a, const void *b)
{
    const struct placement *left = a, *right = b;
    int order = memcmp(left->device.uuid, right->device.uuid, sizeof left->device.uuid);
    return order ? order : strcmp(left->host, right->host);
}

static void print_placements(FILE *out, struct placement *all, int ranks)
{
    enum { MOST_LISTED = 16 };
    for (int rank = 0; rank < MIN(ranks, MOST_LISTED); rank++)
        fprintf(out, "Rank %d on %s has GPU %d, %s\n", rank, all[rank].host,
                all[rank].device.number, all[rank].device.name);
    qsort(all, ranks, sizeof *all, by_device);
    int devices = 1;
    for (int i = 1; i < ranks; i++)
        devices += by_device(&all[i - 1], &all[i]) != 0;
    fprintf(out, "%d rank%s on %d GPU%s\n", ranks, ranks == 1 ? "" : "s", devices,
            devices == 1 ? "" : "s");
    fflush(out);
    if (devices < ranks)
        warnx("ranks share a GPU, and take turns on it; one rank per GPU is faster");
}

void gpu_describe(const struct gpu *gpu, FILE *out)
{
    struct placement *all = world_rank() == 0 ? xcalloc(world_size(), sizeof *all) : NULL;
    MPI_Gather(&gpu->placement, sizeof *all, MPI_BYTE, all, sizeof *all, MPI_BYTE, 0,
               MPI_COMM_WORLD);
    if (all && out)
        print_placements(out, all, world_size());
    free(all);
}

static int allocate(struct pages *pages, size_t cells, bool on_host, struct error *err)
{
    *pages = (struct pages){.bytes = cells * sizeof(double)};
    if ((pages->cells = device_allocate(pages->bytes, on_host)))
        return 0;
    return error_set(
        err, "device=gpu: rank %d cannot get %s of %s memory; use more GPUs or fewer cells",
        world_rank(), text_bytes((double)pages->bytes).text, on_host ? "pinned" : "GPU");
}

static int allocate_on_host(struct pages *pages, size_t cells, struct error *err)
{
    return allocate(pages, cells, true, err);
}

static int allocate_on_gpu(struct pages *pages, size_t cells, struct error *err)
{
    return allocate(pages, cells, false, err);
}

static void free_on_host(struct pages *pages)
{
    device_free(pages->cells, true);
}

static void free_on_gpu(struct pages *pages)
{
    device_free(pages->cells, false);
}

static void copy_on_gpu(const struct array *to, const struct array *from,
                        const struct plotfile_box *region)
{
    device_copy_box(&(struct device_box_copy){
        .from = array_region(from, region),
        .to = array_region(to, region),
        .length = {box_length(region, 0), box_length(region, 1), box_length(region, 2)},
        .from_stride = {from->stride[1], from->stride[2]},
        .to_stride = {to->stride[1], to->stride[2]},
    });
}

/* A failure is kept, and reported when all ranks next agree. */
static void wait_for_gpu(void)
{
    device_wait();
}

/* For an MPI that cannot reach the GPU's memory, kernels pack straight into the host's. */
static const struct halo_memory through_host = {allocate_on_host, free_on_host, copy_on_gpu,
                                                wait_for_gpu};
static const struct halo_memory within_gpu = {allocate_on_gpu, free_on_gpu, copy_on_gpu,
                                              wait_for_gpu};

static int load_patch(struct gpu *gpu, struct error *err)
{
    const struct patch *host = &gpu->field->patches[0];
    size_t cells = host->cells.stride[2] * box_length(&host->cells.box, 2);
    if (host->cells.stride[host->outer_axis] > INT32_MAX)
        return error_set(err, "device=gpu: a rank's planes have 2^31 cells or more; use more GPUs");
    struct pages copies[2] = {0}, fault = {0};
    bool fits = allocate_on_gpu(&copies[0], cells, err) == 0 &&
                allocate_on_gpu(&copies[1], cells, err) == 0 &&
                (!gpu->options.check_finite || allocate_on_gpu(&fault, 1, err) == 0);
    gpu->patch = *host;
    patch_place(&gpu->patch, copies[0].cells);
    gpu->spare = copies[1].cells;
    gpu->first_fault = (uint64_t *)fault.cells;
    if (!fits)
        return -1;
    gpu->bytes = copies[0].bytes;
    device_transfer(gpu->patch.cells.values, host->cells.values, gpu->bytes);
    if (gpu->first_fault)
        device_transfer(gpu->first_fault, &(uint64_t){DEVICE_ALL_FINITE}, sizeof(uint64_t));
    gpu->halo = halo_create(&gpu->field->partition, &gpu->patch, world_rank(), true,
                            gpu->options.aware_mpi ? &within_gpu : &through_host, err);
    return gpu->halo ? 0 : -1;
}

int gpu_load(struct gpu *gpu, const struct field *field, struct error *err)
{
    RANKWISE_ZONE("gpu load");
    gpu->field = field;
    gpu->fetched = true;
    if (world_agree(field->patch_count ? load_patch(gpu, err) : 0, err) < 0)
        return -1;
    return agree(gpu, device_wait(), err);
}

static struct device_axis describe_axis(const struct gpu *gpu, int axis)
{
    const struct problem *problem = &gpu->field->problem;
    struct device_axis along = {
        .length = (int32_t)box_length(&gpu->patch.owned, axis),
        .weight = problem_weight(problem, axis),
        .stride = gpu->patch.cells.stride[axis],
        .domain_stride = array_dense(&problem->domain, NULL).stride[axis],
    };
    for (int side = LOW; side <= HIGH; side++) {
        const struct edge *edge = &gpu->patch.edges[side][axis];
        along.wraps = edge->wraps;
        along.wall[side] = edge->wall && !edge->wraps;
        along.scale[side] = edge->scale;
        along.offset[side] = edge->offset;
    }
    return along;
}

static struct device_pass describe_pass(const struct gpu *gpu)
{
    const struct problem *problem = &gpu->field->problem;
    const int32_t *first = gpu->patch.owned.lo;
    bool flat = gpu->patch.outer_axis == 1;
    return (struct device_pass){
        .flat = flat,
        .axes = {describe_axis(gpu, 0),
                 flat ? (struct device_axis){.length = 1} : describe_axis(gpu, 1),
                 describe_axis(gpu, gpu->patch.outer_axis)},
        .centre = turn_stencil(gpu->field->turn, problem).centre,
        .first_fault = gpu->first_fault,
        .origin = box_offset(&problem->domain, first[0], first[1], first[2]),
    };
}

static void run_pass(struct gpu *gpu, struct device_pass *pass)
{
    RANKWISE_ZONE("sweep");
    double *current = gpu->patch.cells.values;
    pass->from = array_at(&gpu->patch.cells, gpu->patch.owned.lo);
    pass->to = gpu->spare + (pass->from - current);
    device_advance(pass);
    patch_place(&gpu->patch, gpu->spare);
    gpu->spare = current;
}

static void fill_local_halos(const struct gpu *gpu)
{
    RANKWISE_ZONE("halo copy");
    halo_copy(gpu->halo, 0);
}

static void run_passes(struct gpu *gpu, int64_t steps)
{
    struct device_pass pass = describe_pass(gpu);
    for (; steps > 0; steps -= pass.steps) {
        pass.steps = (int)MIN(steps, gpu->field->partition.depth);
        fill_local_halos(gpu);
        halo_exchange(gpu->halo);
        run_pass(gpu, &pass);
        pass.origin += (uint64_t)pass.steps << DEVICE_STEP_BIT;
    }
}

static int check_finite(const struct gpu *gpu, int64_t now, struct error *err)
{
    uint64_t own = DEVICE_ALL_FINITE;
    if (gpu->first_fault)
        device_transfer(&own, gpu->first_fault, sizeof own);
    int64_t mine = (int64_t)MIN(own, INT64_MAX), first;
    MPI_Allreduce(&mine, &first, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    if (first == INT64_MAX)
        return 0;
    const struct problem *problem = &gpu->field->problem;
    int64_t offset = first & ((INT64_C(1) << DEVICE_STEP_BIT) - 1);
    int32_t cell[3];
    for (int axis = 0; axis < 3; offset /= box_length(&problem->domain, axis++))
        cell[axis] =
            problem->domain.lo[axis] + (int32_t)(offset % box_length(&problem->domain, axis));
    error_set(err, "cell %s is not finite at step %" PRId64 ", on rank %d",
              cell_text(cell, problem->dim).text, now + (first >> DEVICE_STEP_BIT), world_rank());
    return world_agree(mine == first ? -1 : 0, err);
}

int gpu_advance(struct gpu *gpu, int64_t now, int64_t steps, struct error *err)
{
    RANKWISE_ZONE("advance");
    HEAT_ASSERT(steps < INT64_MAX >> DEVICE_STEP_BIT);
    gpu->fetched = false;
    if (gpu->bytes)
        run_passes(gpu, steps);
    if (agree(gpu, device_wait(), err) < 0)
        return -1;
    return gpu->options.check_finite ? check_finite(gpu, now, err) : 0;
}

int gpu_fetch(struct gpu *gpu, struct error *err)
{
    RANKWISE_ZONE("gpu fetch");
    if (gpu->bytes && !gpu->fetched)
        device_transfer(gpu->field->patches[0].cells.values, gpu->patch.cells.values, gpu->bytes);
    gpu->fetched = true;
    return agree(gpu, device_wait(), err);
}
