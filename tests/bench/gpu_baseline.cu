/* What the GPU solver is measured against, on a periodic cube. It prints three rates in Gcell/s:
 * the method of AMReX's HeatEquation tutorial (fill the ghost cells, one kernel, and a copy back);
 * a step that moved each cell once as fast as cudaMemcpy does; and one at the memory's rated speed.
 */
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 256 };

static void check(cudaError_t status)
{
    if (status == cudaSuccess)
        return;
    fprintf(stderr, "gpu_baseline: %s\n", cudaGetErrorString(status));
    exit(EXIT_FAILURE);
}

/* Each index runs from -1 to N. */
static __device__ size_t at(int n, int i, int j, int k)
{
    return ((size_t)(k + 1) * (n + 2) + j + 1) * (n + 2) + i + 1;
}

static __global__ void fill_ghosts(double *phi, int n)
{
    int a = blockIdx.x * blockDim.x + threadIdx.x, b = blockIdx.y;
    if (a >= n)
        return;
    phi[at(n, -1, a, b)] = phi[at(n, n - 1, a, b)];
    phi[at(n, n, a, b)] = phi[at(n, 0, a, b)];
    phi[at(n, a, -1, b)] = phi[at(n, a, n - 1, b)];
    phi[at(n, a, n, b)] = phi[at(n, a, 0, b)];
    phi[at(n, a, b, -1)] = phi[at(n, a, b, n - 1)];
    phi[at(n, a, b, n)] = phi[at(n, a, b, 0)];
}

static __global__ void step(double *__restrict__ next, const double *__restrict__ phi, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, j = blockIdx.y, k = blockIdx.z;
    if (i < n)
        next[at(n, i, j, k)] =
            0.1 * phi[at(n, i, j, k)] +
            0.15 * (phi[at(n, i - 1, j, k)] + phi[at(n, i + 1, j, k)] + phi[at(n, i, j - 1, k)] +
                    phi[at(n, i, j + 1, k)] + phi[at(n, i, j, k - 1)] + phi[at(n, i, j, k + 1)]);
}

/* The seconds that one step takes, with the kernels or as the copy alone. */
static double time_steps(double *phi, double *next, int n, size_t bytes, bool with_kernels)
{
    enum { WARM_UP = 10, STEPS = 200 };
    unsigned blocks = (n + THREADS - 1) / THREADS;
    cudaEvent_t start, end;
    check(cudaEventCreate(&start));
    check(cudaEventCreate(&end));
    for (int done = -WARM_UP; done < STEPS; done++) {
        if (done == 0)
            check(cudaEventRecord(start));
        if (with_kernels) {
            fill_ghosts<<<dim3(blocks, n), THREADS>>>(phi, n);
            step<<<dim3(blocks, n, n), THREADS>>>(next, phi, n);
        }
        check(cudaMemcpyAsync(phi, next, bytes, cudaMemcpyDeviceToDevice));
    }
    float ms;
    check(cudaEventRecord(end));
    check(cudaEventSynchronize(end));
    check(cudaGetLastError());
    check(cudaEventElapsedTime(&ms, start, end));
    return ms * 1e-3 / STEPS;
}

int main(int argc, char **argv)
{
    int n = argc > 1 ? atoi(argv[1]) : 512, clock_khz, bus_bits;
    size_t stored = (size_t)(n + 2) * (n + 2) * (n + 2), bytes = stored * sizeof(double);
    double *phi, *next;
    check(cudaMalloc(&phi, bytes));
    check(cudaMalloc(&next, bytes));
    check(cudaMemset(phi, 0x3f, bytes));
    check(cudaMemset(next, 0x3f, bytes));
    check(cudaDeviceGetAttribute(&clock_khz, cudaDevAttrMemoryClockRate, 0));
    check(cudaDeviceGetAttribute(&bus_bits, cudaDevAttrGlobalMemoryBusWidth, 0));
    double tutorial = 1e-9 * n * n * n / time_steps(phi, next, n, bytes, true);
    double copied = 1e-9 * stored / time_steps(phi, next, n, bytes, false);
    double rated = 2e-6 * clock_khz * bus_bits / 8 / (2 * sizeof(double));
    printf("%.4g %.4g %.4g\n", tutorial, copied, rated);
    return 0;
}
