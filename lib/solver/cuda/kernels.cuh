/* kernels.cuh: the solver's kernels. They do the CPU's operations in the CPU's order.
 *
 * A block takes a tile of a plane and moves it through the planes. Each step follows one plane
 * behind the step before, so a cell is read and written once for all the steps of a pass. Every
 * step leaves one more layer at the tile's edge invalid, so neighbouring tiles overlap by that
 * much. */
#ifndef RANKWISE_SOLVER_CUDA_KERNELS_CUH
#define RANKWISE_SOLVER_CUDA_KERNELS_CUH

#include "solver/cuda/device.h"

#include <cuda_runtime.h>
#include <math.h>

/* A thread has ROWS cells, each in the next row, so most neighbours across rows are in its
 * registers. A 3D tile takes 64 KiB of shared memory, which every GPU since Volta has. */
struct tile_3d {
    enum { WIDTH = 64, HEIGHT = 32, ROWS = 4, DEPTH = DEVICE_DEPTH_3D, CHECKS = false };
};

struct tile_2d {
    enum { WIDTH = 256, HEIGHT = 1, ROWS = 1, DEPTH = DEVICE_DEPTH_2D, CHECKS = false };
};

/* Looking for values that are not finite takes registers, so it has kernels of its own. */
template <class tile> struct checking : tile {
    enum { CHECKS = true };
};

enum { MOST_PLANES = 1 << 20 }; /* of one block */

struct tiled_pass {
    struct device_pass pass;
    int32_t tiles[2];
    int32_t span[3]; /* how many cells a block stores along each axis */
};

/* For each step, the plane that it is about to update. */
extern __shared__ double shared_planes[];

/* Where the cell INDEX is stored. For one that no result depends on, any stored cell will do. */
static __device__ __forceinline__ int32_t stored_index(const struct device_axis &axis,
                                                       int32_t index, int steps, bool may_wrap)
{
    if (may_wrap && axis.wraps)
        return (index % axis.length + axis.length) % axis.length;
    int32_t lowest = axis.wall[0] ? 0 : -steps;
    int32_t highest = axis.length - 1 + (axis.wall[1] ? 0 : steps);
    return index < lowest ? lowest : index > highest ? highest : index;
}

/* The sum of the neighbours of HERE, which is the cell INDEX. */
static __device__ __forceinline__ double neighbours(const struct device_axis &axis, int32_t index,
                                                    double before, double here, double after,
                                                    bool near_wall)
{
    if (near_wall && axis.wall[0] && index == 0)
        before = fma(axis.scale[0], here, axis.offset[0]);
    if (near_wall && axis.wall[1] && index == axis.length - 1)
        after = fma(axis.scale[1], here, axis.offset[1]);
    return before + after;
}

/* What one thread keeps as its block moves through the planes. */
template <class tile> struct column {
    int32_t x, y;               /* of its first cell */
    int32_t first, end;         /* the planes that it stores */
    int32_t offset[tile::ROWS]; /* of each cell, in a stored plane */
    bool stores[tile::ROWS];
    uint32_t fault; /* its first value that is not finite, as note_fault packs it */
    /* For each step, its input in three planes. Only the newest of the last step is output. */
    double below[tile::DEPTH][tile::ROWS], here[tile::DEPTH][tile::ROWS], above[tile::ROWS];
};

/* Into one register, since there are none to spare. */
template <class tile>
static __device__ __forceinline__ void note_fault(column<tile> &own, double value, int step,
                                                  int32_t z, int r)
{
    if (!isfinite(value))
        own.fault =
            min(own.fault, (uint32_t)((step * MOST_PLANES + z - own.first) * tile::ROWS + r));
}

template <class tile>
static __device__ __forceinline__ void report_fault(const struct device_pass &pass,
                                                    const column<tile> &own)
{
    uint64_t step = own.fault / tile::ROWS / MOST_PLANES;
    int64_t y = own.y + (int32_t)(own.fault % tile::ROWS);
    int64_t z = own.first + own.fault / tile::ROWS % MOST_PLANES;
    uint64_t cell = own.x + y * pass.axes[1].domain_stride + z * pass.axes[2].domain_stride;
    atomicMin((unsigned long long *)pass.first_fault,
              pass.origin + (step << DEVICE_STEP_BIT) + cell);
}

/* Do STEP in plane Z. The result is the next step's `above`. Most blocks are NEAR_WALL in few
 * planes, if any. */
template <class tile, bool near_wall>
static __device__ __forceinline__ void step_plane(const struct device_pass &pass, column<tile> &own,
                                                  int step, int32_t z)
{
    const int tx = threadIdx.x, ty = threadIdx.y * tile::ROWS;
    const double *row = shared_planes + (step * tile::HEIGHT + ty) * tile::WIDTH;
    const double *here = own.here[step];
    const int left = tx > 0 ? tx - 1 : tx, right = tx < tile::WIDTH - 1 ? tx + 1 : tx;
    const int back = ty > 0 ? -1 : 0, front = tile::ROWS - (ty + tile::ROWS == tile::HEIGHT);
    double result[tile::ROWS];
#pragma unroll
    for (int r = 0; r < tile::ROWS; r++) {
        double sum = fma(neighbours(pass.axes[0], own.x, row[r * tile::WIDTH + left], here[r],
                                    row[r * tile::WIDTH + right], near_wall),
                         pass.axes[0].weight, here[r] * pass.centre);
        if (tile::HEIGHT > 1) {
            double before = r > 0 ? here[r - 1] : row[back * tile::WIDTH + tx];
            double after = r < tile::ROWS - 1 ? here[r + 1] : row[front * tile::WIDTH + tx];
            sum = fma(neighbours(pass.axes[1], own.y + r, before, here[r], after, near_wall),
                      pass.axes[1].weight, sum);
        }
        result[r] =
            fma(neighbours(pass.axes[2], z, own.below[step][r], here[r], own.above[r], near_wall),
                pass.axes[2].weight, sum);
        if (tile::CHECKS && own.stores[r] && z >= own.first && z < own.end) {
            if (step == 0)
                note_fault(own, here[r], 0, z, r);
            note_fault(own, result[r], step + 1, z, r);
        }
    }
#pragma unroll
    for (int r = 0; r < tile::ROWS; r++) {
        own.below[step][r] = here[r];
        own.here[step][r] = own.above[r];
        own.above[r] = result[r];
    }
}

/* With plane Z just read, take each step one plane on. */
template <class tile, bool near_wall>
static __device__ __forceinline__ void step_planes(const struct device_pass &pass,
                                                   column<tile> &own, int32_t z)
{
#pragma unroll
    for (int step = 0; step < tile::DEPTH; step++)
        if (step < pass.steps)
            step_plane<tile, near_wall>(pass, own, step, z - 1 - step);
}

template <class tile> static __device__ __forceinline__ void share_planes(const column<tile> &own)
{
    double *cell = shared_planes + threadIdx.y * tile::ROWS * tile::WIDTH + threadIdx.x;
#pragma unroll
    for (int step = 0; step < tile::DEPTH; step++)
#pragma unroll
        for (int r = 0; r < tile::ROWS; r++)
            cell[(step * tile::HEIGHT + r) * tile::WIDTH] = own.here[step][r];
}

template <class tile>
static __device__ __forceinline__ void fetch_plane(const struct device_pass &pass,
                                                   const column<tile> &own, int32_t z,
                                                   double cells[tile::ROWS])
{
    const double *plane =
        pass.from + stored_index(pass.axes[2], z, pass.steps, false) * pass.axes[2].stride;
#pragma unroll
    for (int r = 0; r < tile::ROWS; r++)
        cells[r] = plane[own.offset[r]];
}

/* Do the cells from FIRST to before END touch a wall? */
static __device__ __forceinline__ bool meets_wall(const struct device_axis &axis, int32_t first,
                                                  int32_t end)
{
    return (axis.wall[0] && first <= 0) || (axis.wall[1] && end >= axis.length);
}

/* Give this thread its cells. Returns whether its block meets a wall in every plane. */
template <class tile>
static __device__ __forceinline__ bool place_column(const struct tiled_pass &work,
                                                    column<tile> &own)
{
    const struct device_pass &pass = work.pass;
    const int margin = pass.steps, row_margin = tile::HEIGHT > 1 ? margin : 0;
    const int32_t block = blockIdx.x, layer = block / work.tiles[0];
    const int32_t x = block % work.tiles[0] * work.span[0],
                  y = layer % work.tiles[1] * work.span[1];
    own.x = x - margin + (int)threadIdx.x;
    own.y = y - row_margin + (int)threadIdx.y * tile::ROWS;
    own.first = layer / work.tiles[1] * work.span[2];
    own.end = min(own.first + work.span[2], pass.axes[2].length);
#pragma unroll
    for (int r = 0; r < tile::ROWS; r++) {
        own.offset[r] =
            stored_index(pass.axes[0], own.x, margin, true) +
            stored_index(pass.axes[1], own.y + r, row_margin, true) * (int32_t)pass.axes[1].stride;
        own.stores[r] = own.x >= x && own.x < min(x + work.span[0], pass.axes[0].length) &&
                        own.y + r >= y && own.y + r < min(y + work.span[1], pass.axes[1].length);
    }
    return meets_wall(pass.axes[0], x - margin, x - margin + tile::WIDTH) ||
           (tile::HEIGHT > 1 && meets_wall(pass.axes[1], y - margin, y - margin + tile::HEIGHT));
}

template <class tile>
static __global__ void __launch_bounds__(tile::WIDTH *(tile::HEIGHT / tile::ROWS))
    heat_pass(const struct tiled_pass work)
{
    const struct device_pass &pass = work.pass;
    column<tile> own = {};
    own.fault = UINT32_MAX;
    const bool at_side_wall = place_column(work, own);
    double fetched[tile::ROWS];
    fetch_plane(pass, own, own.first - pass.steps, fetched);
    for (int32_t z = own.first - pass.steps; z < own.end + pass.steps; z++) {
#pragma unroll
        for (int r = 0; r < tile::ROWS; r++)
            own.above[r] = fetched[r];
        fetch_plane(pass, own, z + 1, fetched); /* It arrives while this plane is worked on. */
        share_planes(own);
        __syncthreads();
        if (tile::CHECKS || at_side_wall || meets_wall(pass.axes[2], z - pass.steps, z))
            step_planes<tile, true>(pass, own, z);
        else
            step_planes<tile, false>(pass, own, z);
#pragma unroll
        for (int r = 0; r < tile::ROWS; r++)
            if (own.stores[r] && z - pass.steps >= own.first)
                pass.to[(z - pass.steps) * pass.axes[2].stride + own.offset[r]] = own.above[r];
        __syncthreads();
    }
    if (tile::CHECKS && own.fault != UINT32_MAX)
        report_fault(pass, own);
}

static __global__ void copy_box(const struct device_box_copy copy)
{
    const int64_t cells = copy.length[0] * copy.length[1] * copy.length[2];
    for (int64_t cell = (int64_t)blockIdx.x * blockDim.x + threadIdx.x; cell < cells;
         cell += (int64_t)gridDim.x * blockDim.x) {
        int64_t row = cell / copy.length[0], i = cell % copy.length[0];
        int64_t j = row % copy.length[1], k = row / copy.length[1];
        copy.to[i + j * copy.to_stride[0] + k * copy.to_stride[1]] =
            copy.from[i + j * copy.from_stride[0] + k * copy.from_stride[1]];
    }
}

#endif
