/* An ordinary CUDA program, for a real GPU and for double.c. Its argument says what it does. */
#include <mpi.h>
#include <rankwise.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(call)                                                                                \
    do {                                                                                           \
        cudaError_t status = (call);                                                               \
        if (status != cudaSuccess) {                                                               \
            fprintf(stderr, "CUDA error %d\n", status);                                            \
            exit(3);                                                                               \
        }                                                                                          \
    } while (0)

static const long long millisecond = 1000000, for_ever = 1LL << 60;

static __device__ long long now_ns(void)
{
    long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

__global__ void spin(long long ns)
{
    for (long long start = now_ns(); now_ns() - start < ns;)
        continue;
}

template <int times> __global__ void spin_times(long long ns)
{
    for (long long start = now_ns(); now_ns() - start < ns * times;)
        continue;
}

__global__ void overrun(char *cells, long long index)
{
    cells[index] = 1; /* bad write */
}

static void step(void)
{
    RANKWISE_ZONE("step");
    spin<<<1, 1>>>(millisecond); /* in step */
    RANKWISE_ZONE("inner");
    spin_times<3><<<1, 1>>>(millisecond); /* in inner */
}

static void steps(int count)
{
    for (int i = 0; i < count; i++)
        step();
    CHECK(cudaDeviceSynchronize());
}

static void copies(int count, char *cells, size_t bytes)
{
    char *host = (char *)calloc(bytes, 1);
    CHECK(cudaMemset(cells, 0, bytes));
    for (int i = 0; i < count; i++)
        CHECK(cudaMemcpy(cells, host, bytes, cudaMemcpyHostToDevice)); /* upload */
    CHECK(cudaMemcpy(host, cells, bytes, cudaMemcpyDeviceToHost));
    free(host);
}

int main(int argc, char **argv)
{
    enum { BYTES = 32 << 20 };
    int rank, ranks, devices, count = argc > 2 ? atoi(argv[2]) : 1;
    char *cells;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const char *mode = argv[1];
    bool is_last = rank == ranks - 1;
    CHECK(cudaGetDeviceCount(&devices));
    CHECK(cudaSetDevice(strcmp(mode, "device0") == 0 ? 0 : rank % devices));
    CHECK(cudaMalloc(&cells, BYTES));
    /* A kernel is loaded at its first launch, and that waits for those that are running. */
    spin_times<3><<<1, 1>>>(1);
    CHECK(cudaDeviceSynchronize());

    if (strcmp(mode, "copies") == 0)
        copies(count, cells, BYTES);
    else if (strcmp(mode, "sleep") == 0)
        sleep(count);
    else if (strcmp(mode, "overrun") == 0 && is_last)
        overrun<<<1, 1>>>(cells, 1LL << 40); /* bad launch */
    else if (strcmp(mode, "refused") == 0)
        spin<<<1, 4096>>>(1); /* too many threads */
    else if (strcmp(mode, "hang") == 0 && is_last)
        spin<<<1, 1>>>(for_ever); /* endless launch */
    else
        steps(count);
    spin_times<3><<<1, 1>>>(1); /* last launch */
    CHECK(cudaDeviceSynchronize());
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d is done\n", rank);
    MPI_Finalize();
    return 0;
}
