#include "cuda_runtime.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <err.h>
#include <gnu/lib-names.h>
#include <map>
#include <sanitizer/asan_interface.h>
#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>
#include <vector>

enum { MOST_THREADS = 1024, STACK_BYTES = 64 << 10, MULTIPROCESSORS = 5 };
enum { USUAL_SHARED_BYTES = 48 << 10, MOST_SHARED_BYTES = 64 << 10 };

dim3 threadIdx, blockIdx, blockDim, gridDim;
double shared_planes[MOST_SHARED_BYTES / sizeof(double)];

/* MPI leaks by design, and a thread's locals must stay on its own stack. */
extern "C" const char *__asan_default_options()
{
    return "detect_leaks=0:detect_stack_use_after_return=0:verify_asan_link_order=0";
}

namespace
{

struct launch {
    std::function<void()> thread;
    dim3 grid, block;
    size_t shared_bytes;
};

/* A GPU thread. Switching by longjmp spares the system calls of swapcontext. */
struct fiber {
    jmp_buf place;
    const void *stack;
    size_t stack_bytes;
    bool finished;
};

std::vector<launch> queue;
std::map<void *, size_t> allocations, allowed_shared;
fiber scheduler, fibers[MOST_THREADS], *running;
const launch *current;
cudaError_t sticky_error;
long launches;

long setting(const char *name, long standard)
{
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : standard;
}

void switch_fiber(fiber *from, fiber *to)
{
    /* The C library's own, since ASan's makes a system call too. */
    static const auto jump = (void (*)(jmp_buf, int))dlsym(dlopen(LIBC_SO, RTLD_LAZY), "_longjmp");
    __sanitizer_start_switch_fiber(nullptr, to->stack, to->stack_bytes);
    if (!_setjmp(from->place))
        jump(to->place, 1);
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void fiber_main()
{
    __sanitizer_finish_switch_fiber(nullptr, &scheduler.stack, &scheduler.stack_bytes);
    for (;;) {
        running->finished = true;
        switch_fiber(running, &scheduler);
        running->finished = false;
        current->thread();
    }
}

void start_fiber(fiber *thread)
{
    ucontext_t context;
    getcontext(&context);
    thread->stack = context.uc_stack.ss_sp = malloc(STACK_BYTES);
    thread->stack_bytes = context.uc_stack.ss_size = STACK_BYTES;
    makecontext(&context, fiber_main, 0);
    running = thread;
    __sanitizer_start_switch_fiber(nullptr, thread->stack, thread->stack_bytes);
    if (!_setjmp(scheduler.place))
        setcontext(&context);
    __sanitizer_finish_switch_fiber(nullptr, nullptr, nullptr);
}

void run_block(size_t shared_bytes, bool backwards)
{
    ASAN_UNPOISON_MEMORY_REGION(shared_planes, sizeof shared_planes);
    memset(shared_planes, 0xff, shared_bytes);
    ASAN_POISON_MEMORY_REGION((char *)shared_planes + shared_bytes,
                              sizeof shared_planes - shared_bytes);
    unsigned count = blockDim.x * blockDim.y, finished = 0;
    while (finished == 0)
        for (unsigned turn = 0; turn < count; turn++) {
            unsigned number = backwards ? count - 1 - turn : turn;
            if (!fibers[number].stack)
                start_fiber(&fibers[number]);
            threadIdx = dim3(number % blockDim.x, number / blockDim.x, 0);
            switch_fiber(&scheduler, running = &fibers[number]);
            finished += running->finished;
        }
    if (finished != count)
        errx(3, "emulator: %u threads of a block wait at a barrier for ever", count - finished);
}

void set_access(int protection)
{
    if (!getenv("EMULATED_AWARE_MPI"))
        for (const auto &allocation : allocations)
            mprotect(allocation.first, allocation.second / getpagesize() * getpagesize(),
                     protection);
}

/* The caller has access to the GPU's memory. */
void run_queue()
{
    for (const launch &next : queue) {
        if (++launches == setting("EMULATED_FAULT", 0))
            sticky_error = cudaErrorIllegalAddress;
        current = &next;
        gridDim = next.grid;
        blockDim = next.block;
        for (unsigned block = 0; block < gridDim.x && !sticky_error; block++) {
            blockIdx = dim3(launches % 2 ? block : gridDim.x - 1 - block, 0, 0);
            run_block(next.shared_bytes, (launches / 2 + block) % 2);
        }
    }
    queue.clear();
}

} // namespace

void __syncthreads()
{
    switch_fiber(running, &scheduler);
}

const char *cudaGetErrorString(cudaError_t status)
{
    return status == cudaErrorIllegalAddress ? "an illegal memory access was encountered"
                                             : "invalid argument";
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = (int)setting("EMULATED_GPUS", 1);
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaSetDevice(int number)
{
    return number < setting("EMULATED_GPUS", 1) ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *properties, int number)
{
    *properties = {"emulated", {{(char)number}}, MULTIPROCESSORS};
    return cudaSuccess;
}

cudaError_t cudaMallocHost(void **memory, size_t bytes)
{
    if (bytes > (size_t)setting("EMULATED_BYTES", 1L << 30) ||
        posix_memalign(memory, getpagesize(), bytes) != 0)
        return cudaErrorMemoryAllocation;
    memset(*memory, 0xff, bytes);
    return cudaSuccess;
}

cudaError_t cudaMalloc(void **memory, size_t bytes)
{
    cudaError_t status = cudaMallocHost(memory, bytes);
    if (status == cudaSuccess)
        allocations[*memory] = bytes;
    set_access(PROT_NONE);
    return status;
}

cudaError_t cudaFree(void *memory)
{
    set_access(PROT_READ | PROT_WRITE);
    run_queue();
    if (!allocations.erase(memory))
        errx(3, "emulator: cudaFree of memory that cudaMalloc did not give");
    free(memory);
    set_access(PROT_NONE);
    return sticky_error;
}

cudaError_t cudaFreeHost(void *memory)
{
    if (allocations.count(memory))
        errx(3, "emulator: cudaFreeHost of the GPU's memory");
    cudaDeviceSynchronize();
    free(memory);
    return sticky_error;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t bytes, cudaMemcpyKind)
{
    set_access(PROT_READ | PROT_WRITE);
    run_queue();
    if (!sticky_error)
        memcpy(to, from, bytes);
    set_access(PROT_NONE);
    return sticky_error;
}

cudaError_t cudaDeviceSynchronize()
{
    set_access(PROT_READ | PROT_WRITE);
    run_queue();
    set_access(PROT_NONE);
    return sticky_error;
}

cudaError_t emulator_allow_shared(void *kernel, size_t bytes)
{
    allowed_shared[kernel] = bytes;
    return bytes <= MOST_SHARED_BYTES ? cudaSuccess : cudaErrorInvalidValue;
}

cudaError_t emulator_launch(void *kernel, const std::function<void()> &thread, dim3 grid,
                            dim3 block, size_t shared_bytes)
{
    size_t allowed = allowed_shared.emplace(kernel, USUAL_SHARED_BYTES).first->second;
    if (grid.x == 0 || grid.y * grid.z * block.z != 1 || block.x * block.y > MOST_THREADS ||
        shared_bytes > allowed)
        return cudaErrorInvalidValue;
    queue.push_back({thread, grid, block, shared_bytes});
    return sticky_error;
}
