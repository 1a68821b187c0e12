// Does what samplers are known to disturb, and exits 1 if it noticed anything.
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <map>
#include <poll.h>
#include <stdexcept>
#include <string>
#include <sys/mman.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define CHECK(condition) ((condition) ? (void)0 : (std::perror(#condition), std::_Exit(1)))

static char **arguments;
static volatile int sink;

static double seconds(clockid_t clock)
{
    timespec time;
    clock_gettime(clock, &time);
    return double(time.tv_sec) + double(time.tv_nsec) / 1e9;
}

template <class Work> static void repeat(double cpu_seconds, Work work)
{
    for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + cpu_seconds;
         seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
        work();
}

__attribute__((noinline)) static void compute()
{
    for (int i = 0; i < 20000; i++)
        sink = sink + i;
}

static void load(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    CHECK(library);
    auto store = reinterpret_cast<void (*)(volatile int *)>(dlsym(library, "store"));
    for (int i = 0; i < 100; i++)
        store(&sink);
    dlclose(library);
}

static void allocate()
{
    std::vector<std::string> blocks(100, std::string(2000, 'x'));
}

static void throw_and_catch()
{
    try {
        throw std::runtime_error("again");
    } catch (const std::exception &) {
        void *frames[32];
        CHECK(backtrace(frames, 32) > 2);
    }
}

static void locks()
{
    static const double time = std::atof(arguments[4]);
    std::thread threads[] = {
        std::thread([] { repeat(time, [] { load(arguments[2]), load(arguments[3]); }); }),
        std::thread([] { repeat(time, [] { load(arguments[3]); }); }),
        std::thread([] { repeat(time, allocate); }),
        std::thread([] { repeat(time, throw_and_catch); })};
    for (auto &thread : threads)
        thread.join();
}

static void sleeps()
{
    std::thread other([] {
        timespec second = {1, 0};
        compute();
        CHECK(nanosleep(&second, nullptr) == 0);
    });
    std::thread brief([] {
        sigset_t all, none;
        sigfillset(&all);
        sigemptyset(&none);
        pthread_sigmask(SIG_BLOCK, &all, nullptr);
        repeat(0.3, [&] {
            timespec moment = {0, 1000};
            CHECK(ppoll(nullptr, 0, &moment, &none) == 0);
            CHECK(sigtimedwait(&all, nullptr, &moment) < 0 && errno == EAGAIN);
        });
    });
    double began = seconds(CLOCK_MONOTONIC);
    CHECK(poll(nullptr, 0, 1000) == 0);
    CHECK(seconds(CLOCK_MONOTONIC) - began >= 1);
    other.join();
    brief.join();
}

// Copying the page tables of sparse memory takes several ticks.
static void slow_fork()
{
    size_t size = size_t(16) << 30;
    char *heap = static_cast<char *>(mmap(nullptr, size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
    CHECK(heap != MAP_FAILED);
    madvise(heap, size, MADV_NOHUGEPAGE);
    for (size_t at = 0; at < size; at += 2 << 20)
        heap[at] = 1;
    for (int i = 0; i < 3; i++) {
        int status;
        if (fork() == 0) {
            repeat(0.01, compute);
            execl("/bin/true", "true", nullptr);
        }
        CHECK(wait(&status) > 0 && status == 0);
    }
}

static void descriptors()
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    close(STDOUT_FILENO);
    repeat(0.2, [] {
        usleep(50);
        CHECK(open("/dev/null", O_WRONLY) == STDOUT_FILENO);
        close(STDOUT_FILENO);
    });
}

static void brief_threads()
{
    for (int i = 0; i < 600; i++)
        std::thread([] { repeat(0.0005, compute); }).join();
}

static void many_threads()
{
    std::vector<std::thread> threads(144);
    pthread_barrier_t all;
    pthread_barrier_init(&all, nullptr, threads.size());
    for (auto &thread : threads)
        thread = std::thread([&] { pthread_barrier_wait(&all), repeat(0.004, compute); });
    for (auto &thread : threads)
        thread.join();
}

static void cancel()
{
    static std::atomic<bool> finished;
    auto work = [](void *) -> void * {
        pthread_cancel(pthread_self());
        repeat(0.05, compute);
        finished = true;
        pause();
        return nullptr;
    };
    pthread_t thread;
    pthread_create(&thread, nullptr, work, nullptr);
    pthread_join(thread, nullptr);
    CHECK(finished);
}

int main(int, char **argv)
{
    const std::map<std::string, void (*)()> cases = {
        {"locks", locks},         {"sleeps", sleeps},     {"fork", slow_fork},
        {"brief", brief_threads}, {"many", many_threads}, {"descriptors", descriptors},
        {"cancel", cancel}};
    arguments = argv;
    cases.at(argv[1])();
}
