/* cuda_runtime.h: enough of CUDA to run the solver's own kernels and launches on the CPU.
 *
 * It is stricter than a GPU where that finds mistakes. Nothing runs until the host waits. The host
 * faults on the GPU's memory. New memory, shared or not, holds NaNs. A block's threads run one at a
 * time from barrier to barrier, in an order that alternates, and must all reach each barrier.
 *
 * EMULATED_GPUS        how many there are; 1 by default
 * EMULATED_BYTES       the largest allocation
 * EMULATED_AWARE_MPI   if set, the host may touch the GPU's memory
 * EMULATED_FAULT       the number of a launch that is to fault, from 1 */
#ifndef RANKWISE_TESTS_CUDA_RUNTIME_H
#define RANKWISE_TESTS_CUDA_RUNTIME_H

#include <algorithm>
#include <functional>

#define __global__
#define __device__
#define __shared__
#define __forceinline__ inline
#define __launch_bounds__(threads)

using std::min;

struct dim3 {
    unsigned x, y, z;
    dim3(unsigned x_ = 1, unsigned y_ = 1, unsigned z_ = 1) noexcept : x(x_), y(y_), z(z_)
    {
    }
};

extern dim3 threadIdx, blockIdx, blockDim, gridDim;

void __syncthreads();

inline void atomicMin(unsigned long long *address, unsigned long long value)
{
    *address = min(*address, value);
}

enum cudaError_t {
    cudaSuccess,
    cudaErrorInvalidValue,
    cudaErrorMemoryAllocation,
    cudaErrorInsufficientDriver,
    cudaErrorNoDevice,
    cudaErrorIllegalAddress,
};
enum cudaMemcpyKind { cudaMemcpyDefault };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize };

struct cudaDeviceProp {
    char name[256];
    struct {
        char bytes[16];
    } uuid;
    int multiProcessorCount;
};

const char *cudaGetErrorString(cudaError_t status);
cudaError_t cudaGetDeviceCount(int *count);
cudaError_t cudaSetDevice(int number);
cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int number);
cudaError_t cudaMalloc(void **memory, size_t bytes);
cudaError_t cudaMallocHost(void **memory, size_t bytes);
cudaError_t cudaFree(void *memory);
cudaError_t cudaFreeHost(void *memory);
cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind kind);
cudaError_t cudaDeviceSynchronize();

cudaError_t emulator_allow_shared(void *kernel, size_t bytes);
cudaError_t emulator_launch(void *kernel, const std::function<void()> &thread, dim3 grid,
                            dim3 block, size_t shared_bytes);

template <class Kernel>
cudaError_t cudaFuncSetAttribute(Kernel *kernel, cudaFuncAttribute, int bytes)
{
    return emulator_allow_shared((void *)kernel, bytes);
}

template <class Kernel>
cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel *, int, size_t)
{
    *blocks = 1;
    return cudaSuccess;
}

template <class Argument>
cudaError_t cudaLaunchKernel(void (*kernel)(Argument), dim3 grid, dim3 block, void **arguments,
                             size_t shared_bytes)
{
    Argument argument = *(Argument *)arguments[0];
    return emulator_launch((void *)kernel, [=] { kernel(argument); }, grid, block, shared_bytes);
}

#endif
