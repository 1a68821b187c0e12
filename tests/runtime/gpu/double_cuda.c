/* The calls that gpu_program.cu and nvcc's code in it make. */
#include "double.h"

#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

static struct kernel {
    const void *host_function;
    const char *name;
} kernels[16];

static uint32_t correlation, current_device;
static uint64_t clock_ns = 1;
static bool is_stuck;
static cudaError_t pending_error, fatal_error;
static dim3 next_grid, next_block;

/* As the driver does, in cuInit. */
static void start(void)
{
    static bool started;
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (started)
        return;
    started = true;
    void *library = path ? dlopen(path, RTLD_NOW) : NULL;
    int (*initialise)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    if (initialise && initialise() != 1)
        abort();
    double_record_devices();
}

struct call {
    CUpti_CallbackId ids[2];
    CUpti_CallbackData data[2]; /* the runtime's, and the driver's within it */
};

static void enter(struct call *call, const char *kernel)
{
    start();
    correlation++;
    for (int i = 0; i < 2; i++) {
        call->data[i].callbackSite = CUPTI_API_ENTER;
        call->data[i].correlationId = correlation;
        call->data[i].symbolName = kernel ? kernel : (const char *)1;
        double_call_back(i ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, call->ids[i],
                         &call->data[i]);
    }
}

static cudaError_t leave(struct call *call, cudaError_t status)
{
    for (int i = 1; i >= 0; i--) {
        call->data[i].callbackSite = CUPTI_API_EXIT;
        call->data[i].functionReturnValue = &status;
        double_call_back(i ? CUPTI_CB_DOMAIN_DRIVER_API : CUPTI_CB_DOMAIN_RUNTIME_API, call->ids[i],
                         &call->data[i]);
    }
    return status;
}

#define CALL(runtime, version, driver)                                                             \
    {                                                                                              \
        {CUPTI_RUNTIME_TRACE_CBID_##runtime##_##version, CUPTI_DRIVER_TRACE_CBID_##driver},        \
        {                                                                                          \
            {.functionName = #runtime},                                                            \
            {                                                                                      \
                .functionName = #driver                                                            \
            }                                                                                      \
        }                                                                                          \
    }

/* Give RECORD its place on the GPU's clock, and hand it to CUPTI. */
#define RUN(record, ns)                                                                            \
    do {                                                                                           \
        (record).correlationId = correlation;                                                      \
        (record).deviceId = current_device;                                                        \
        (record).start = is_stuck ? 0 : clock_ns;                                                  \
        (record).end = is_stuck ? 0 : (clock_ns += (ns));                                          \
        double_record(&(record), sizeof(record), is_stuck);                                        \
    } while (0)

static cudaError_t wait_for_gpu(void)
{
    while (is_stuck || __atomic_load_n(&double_readings, __ATOMIC_RELAXED) <
                           double_setting("DOUBLE_READINGS", 0))
        usleep(1000);
    return fatal_error = pending_error;
}

static cudaError_t run_kernel(const char *name, dim3 block, void **arguments)
{
    if (fatal_error || block.x > 1024)
        return fatal_error ? fatal_error : cudaErrorInvalidConfiguration;
    uint64_t ns = 1;
    if (strstr(name, "overrun"))
        pending_error = cudaErrorIllegalAddress;
    else
        ns = *(long long *)arguments[0] * (strstr(name, "times") ? 3 : 1);
    is_stuck |= ns >> 60;
    CUpti_ActivityKernel9 record = {.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL, .name = name};
    RUN(record, ns);
    return double_setting("CUDA_LAUNCH_BLOCKING", 0) ? wait_for_gpu() : cudaSuccess;
}

static const struct kernel *find_kernel(const void *host_function)
{
    const struct kernel *kernel = kernels;
    while (kernel->host_function != host_function)
        kernel++;
    return kernel;
}

cudaError_t cudaLaunchKernel(const void *func, dim3 gridDim, dim3 blockDim, void **args,
                             size_t sharedMem, cudaStream_t stream)
{
    (void)gridDim, (void)sharedMem, (void)stream;
    struct call call = CALL(cudaLaunchKernel, v7000, cuLaunchKernel);
    const char *name = find_kernel(func)->name;
    enter(&call, name);
    return leave(&call, run_kernel(name, blockDim, args));
}

cudaError_t cudaDeviceSynchronize(void)
{
    struct call call = CALL(cudaDeviceSynchronize, v3020, cuCtxSynchronize);
    enter(&call, NULL);
    return leave(&call, wait_for_gpu());
}

cudaError_t cudaMemcpy(void *dst, const void *src, size_t count, enum cudaMemcpyKind kind)
{
    (void)dst, (void)src;
    struct call call = CALL(cudaMemcpy, v3020, cuMemcpy);
    enter(&call, NULL);
    CUpti_ActivityMemcpy5 record = {.kind = CUPTI_ACTIVITY_KIND_MEMCPY,
                                    .bytes = count,
                                    .copyKind = kind == cudaMemcpyHostToDevice
                                                    ? CUPTI_ACTIVITY_MEMCPY_KIND_HTOD
                                                    : CUPTI_ACTIVITY_MEMCPY_KIND_DTOH};
    RUN(record, count);
    return leave(&call, wait_for_gpu());
}

cudaError_t cudaMemset(void *devPtr, int value, size_t count)
{
    (void)devPtr, (void)value;
    struct call call = CALL(cudaMemset, v3020, cuMemsetD8_v2);
    enter(&call, NULL);
    CUpti_ActivityMemset4 record = {.kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = count};
    RUN(record, count / 1000);
    return leave(&call, cudaSuccess);
}

cudaError_t cudaGetDeviceCount(int *count)
{
    start();
    *count = (int)double_setting("DOUBLE_GPUS", 1);
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    current_device = device;
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **devPtr, size_t size)
{
    (void)size;
    *devPtr = NULL;
    return cudaSuccess;
}

/* What nvcc makes of <<< >>>. */

void **__cudaRegisterFatBinary(void *binary)
{
    return binary;
}

void __cudaRegisterFatBinaryEnd(void)
{
}

void __cudaUnregisterFatBinary(void)
{
}

void __cudaRegisterFunction(void **binary, const char *host_function, const char *name)
{
    (void)binary;
    *(struct kernel *)find_kernel(NULL) = (struct kernel){host_function, name};
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block)
{
    next_grid = grid;
    next_block = block;
    return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block)
{
    *grid = next_grid;
    *block = next_block;
    return cudaSuccess;
}

cudaError_t __cudaGetKernel(const void **handle, const void *host_function)
{
    *handle = host_function;
    return cudaSuccess;
}

cudaError_t __cudaLaunchKernel(const void *handle, dim3 grid, dim3 block, void **arguments)
{
    return cudaLaunchKernel(handle, grid, block, arguments, 0, NULL);
}
