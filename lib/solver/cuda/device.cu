#include "solver/cuda/device.h"

#include "solver/cuda/kernels.cuh"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

static char failure[256];
static bool blocks_each_call;
static int multiprocessors;
template <class tile> static int resident_blocks; /* how many the GPU runs at once */

static bool succeeded(cudaError_t status, const char *what)
{
    if (status != cudaSuccess && !*failure)
        snprintf(failure, sizeof failure, "%s: %s", what, cudaGetErrorString(status));
    return status == cudaSuccess;
}

template <class tile> static size_t shared_bytes(void)
{
    return sizeof(double) * tile::DEPTH * tile::HEIGHT * tile::WIDTH;
}

template <class tile> static dim3 block_shape(void)
{
    return dim3(tile::WIDTH, tile::HEIGHT / tile::ROWS);
}

template <class tile> static bool prepare_kernel(void)
{
    int *resident = &resident_blocks<tile>;
    const char *what = "preparing the kernels (is CUDA_ARCH right for this GPU?)";
    dim3 block = block_shape<tile>();
    /* A kernel must ask for more than 48 KiB of shared memory. */
    if (!succeeded(cudaFuncSetAttribute(heat_pass<tile>,
                                        cudaFuncAttributeMaxDynamicSharedMemorySize,
                                        (int)shared_bytes<tile>()),
                   what) ||
        !succeeded(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                       resident, heat_pass<tile>, block.x * block.y, shared_bytes<tile>()),
                   what))
        return false;
    *resident = MAX(*resident, 1) * multiprocessors;
    return true;
}

const char *device_open(int local_rank, bool blocking, struct device_info *info)
{
    int count = 0;
    cudaError_t status = cudaGetDeviceCount(&count);
    if (status == cudaErrorInsufficientDriver)
        return "there is no NVIDIA driver, or it is older than the CUDA that built the solver";
    if (status == cudaErrorNoDevice || (status == cudaSuccess && count == 0))
        return "no GPU is visible; under Slurm ask for one, as with --gpus-per-task=1";
    if (!succeeded(status, "counting the GPUs"))
        return failure;
    cudaDeviceProp properties;
    info->number = local_rank % count;
    if (!succeeded(cudaSetDevice(info->number), "opening the GPU") ||
        !succeeded(cudaGetDeviceProperties(&properties, info->number), "opening the GPU"))
        return failure;
    snprintf(info->name, sizeof info->name, "%.63s", properties.name);
    memcpy(info->uuid, properties.uuid.bytes, sizeof info->uuid);
    multiprocessors = properties.multiProcessorCount;
    blocks_each_call = blocking;
    bool ready = prepare_kernel<tile_3d>() && prepare_kernel<checking<tile_3d>>() &&
                 prepare_kernel<tile_2d>() && prepare_kernel<checking<tile_2d>>();
    return ready ? NULL : failure;
}

void *device_allocate(size_t bytes, bool on_host)
{
    void *memory;
    cudaError_t status = on_host ? cudaMallocHost(&memory, bytes) : cudaMalloc(&memory, bytes);
    return status == cudaSuccess ? memory : NULL;
}

void device_free(void *memory, bool on_host)
{
    if (memory)
        succeeded(on_host ? cudaFreeHost(memory) : cudaFree(memory), "freeing memory");
}

void device_transfer(void *to, const void *from, size_t bytes)
{
    succeeded(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copying to or from the GPU");
}

const char *device_wait(void)
{
    succeeded(cudaDeviceSynchronize(), "running the kernels");
    return *failure ? failure : NULL;
}

template <class argument>
static void launch(void (*kernel)(argument), int64_t blocks, dim3 block, size_t shared,
                   argument value)
{
    void *arguments[] = {&value};
    succeeded(cudaLaunchKernel(kernel, dim3((unsigned)blocks), block, arguments, shared),
              "launching a kernel");
    if (blocks_each_call)
        device_wait();
}

void device_copy_box(const struct device_box_copy *copy)
{
    enum { THREADS = 256, BLOCKS_EACH = 8 };
    int64_t blocks = howmany(copy->length[0] * copy->length[1] * copy->length[2], THREADS);
    launch(copy_box, MIN(blocks, BLOCKS_EACH * multiprocessors), dim3(THREADS), 0, *copy);
}

/* How many planes a block takes. Few planes give enough blocks to fill the GPU to the end, but each
 * block also works through 2 * STEPS planes that it does not store. */
static int32_t choose_planes(int64_t tiles, int32_t length, int steps, int resident)
{
    int32_t best = length;
    int64_t least = INT64_MAX;
    for (int64_t rounds = howmany(tiles, resident), tries = 0; tries < 16; rounds++, tries++) {
        int64_t planes = howmany(length, rounds * resident / tiles);
        int64_t cost = rounds * (planes + 2 * steps);
        if (cost < least) {
            least = cost;
            best = (int32_t)planes;
        }
    }
    return MIN(best, MOST_PLANES);
}

template <class tile> static void advance_in_tiles(const struct device_pass *pass)
{
    struct tiled_pass work = {*pass, {}, {}};
    work.span[0] = tile::WIDTH - 2 * pass->steps;
    work.span[1] = pass->flat ? 1 : tile::HEIGHT - 2 * pass->steps;
    for (int axis = 0; axis < 2; axis++)
        work.tiles[axis] = howmany(pass->axes[axis].length, work.span[axis]);
    int64_t tiles = (int64_t)work.tiles[0] * work.tiles[1];
    int32_t planes = pass->axes[2].length;
    work.span[2] = choose_planes(tiles, planes, pass->steps, resident_blocks<tile>);
    launch(heat_pass<tile>, tiles * howmany(planes, work.span[2]), block_shape<tile>(),
           shared_bytes<tile>(), work);
}

void device_advance(const struct device_pass *pass)
{
    if (pass->flat && pass->first_fault)
        advance_in_tiles<checking<tile_2d>>(pass);
    else if (pass->flat)
        advance_in_tiles<tile_2d>(pass);
    else if (pass->first_fault)
        advance_in_tiles<checking<tile_3d>>(pass);
    else
        advance_in_tiles<tile_3d>(pass);
}
