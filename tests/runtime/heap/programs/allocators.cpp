// Uses the allocator in every way that could upset a wrapper, and prints what it saw.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <random>
#include <thread>
#include <vector>

namespace
{
std::atomic<char *> shared[256];
std::atomic<int> faults;

// A block begins with its size, and ends with a byte that follows from that.
char *make(size_t size, unsigned way)
{
    void *block = nullptr;
    switch (way % 5) {
    case 0:
        block = malloc(size);
        break;
    case 1:
        block = calloc(1, size);
        faults += static_cast<char *>(block)[size - 1] != 0;
        break;
    case 2:
        faults += posix_memalign(&block, 256, size) != 0 || uintptr_t(block) % 256 != 0;
        break;
    case 3:
        block = realloc(strdup("kept"), size);
        faults += strcmp(static_cast<char *>(block), "kept") != 0;
        break;
    default:
        block = memalign(8192, size);
        faults += uintptr_t(block) % 8192 != 0;
    }
    faults += malloc_usable_size(block) < size;
    memcpy(block, &size, sizeof size);
    static_cast<char *>(block)[size - 1] = char(size);
    return static_cast<char *>(block);
}

void drop(char *block)
{
    size_t size = 0;
    if (block) {
        memcpy(&size, block, sizeof size);
        faults += block[size - 1] != char(size);
    }
    free(block);
}

void trade(unsigned seed, int rounds)
{
    std::minstd_rand random(seed);
    for (int i = 0; i < rounds; i++) {
        size_t size = 16 + random() % (i % 16 ? 2000 : 300000);
        drop(shared[random() % 256].exchange(make(size, random())));
        std::vector<int> scratch(1 + size % 100);
    }
}

void allocate_in_fork_handler()
{
    drop(make(200000, 0));
}

void fork_and_load(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        pid_t child = fork();
        if (child == 0) {
            trade(i, 200);
            _exit(faults);
        }
        int status = 0;
        faults += waitpid(child, &status, 0) != child || status != 0;
        void *library = dlopen("libresolv.so.2", RTLD_NOW);
        faults += !library || dlclose(library) != 0;
        faults += dlopen("no such library", RTLD_NOW) || !strstr(dlerror(), "no such library");
    }
}

void show_edges()
{
    volatile size_t huge = SIZE_MAX / 4;
    errno = 0;
    char *block = make(100000, 0);
    printf("errno %d;", errno);
    printf(" refused %d", !malloc(huge) && errno == ENOMEM);
    printf(" %d", !calloc(huge, huge));
    char *moved = static_cast<char *>(realloc(block, huge));
    printf(" %d", !moved);
    drop(moved ? moved : block);
    void *aligned = nullptr;
    printf(" %d %d;", posix_memalign(&aligned, 3, 8), posix_memalign(&aligned, 64, huge));
    try {
        printf(" %p", static_cast<void *>(new char[huge]));
    } catch (const std::bad_alloc &) {
        printf(" caught;");
    }
    size_t size = 1 << 20;
    auto *pages = static_cast<char *>(
        mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    pages[0] = 7;
    faults += munmap(pages + size / 2, size / 2) != 0;
    pages = static_cast<char *>(mremap(pages, size / 2, 4 * size, MREMAP_MAYMOVE));
    printf(" mapped %d", pages[0]);
    printf(" %d\n", munmap(pages, 4 * size));
}
} // namespace

int main(int argc, char **argv)
{
    int rounds = argc > 1 ? atoi(argv[1]) : 20000;
    pthread_atfork(allocate_in_fork_handler, allocate_in_fork_handler, allocate_in_fork_handler);
    show_edges();
    std::thread threads[] = {std::thread(trade, 1, rounds), std::thread(trade, 2, rounds),
                             std::thread(trade, 3, rounds),
                             std::thread(fork_and_load, rounds / 1000)};
    for (auto &thread : threads)
        thread.join();
    for (auto &block : shared)
        drop(block);
    printf("faults: %d\n", faults.load());
}
