/* Lives with little stack or address space, looks at what it has, and prints what it sees. */
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

static __thread volatile char thread_private[1 << 20];
static int errno_at_start;
static char long_path[1024];
static pthread_barrier_t together;

/* On a busy core, a thread that keeps asking for its CPU time can be switched out at every tick. */
static void compute(void)
{
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 20;)
        for (int i = 0; i < 50000000; i++)
            thread_private[0] = 1;
}

static void work_with_files(void)
{
    const char *const paths[] = {"short.bin", long_path};
    for (int i = 0; i < 2; i++) {
        int fd = open(paths[i], O_WRONLY | O_CREAT, 0666);
        if (write(fd, "data", 4) != 4 || close(fd) != 0)
            _exit(1);
    }
    compute();
    _exit(write(STDOUT_FILENO, "written\n", 8) == 8 ? 3 : 1);
}

static void coroutine(void)
{
    enum { GUARD = 1 << 16, SIZE = 4096 };
    static ucontext_t context;
    memset(long_path, 'a', 200);
    mkdir(long_path, 0777);
    memset(long_path + 200, 'b', 200);
    long_path[200] = '/';
    char *memory = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + GUARD, SIZE, PROT_READ | PROT_WRITE);
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE};
    makecontext(&context, work_with_files, 0);
    setcontext(&context);
}

static void *wait_twice(void *unused)
{
    pthread_barrier_wait(&together);
    pthread_barrier_wait(&together);
    return unused;
}

/* With threads that allocate nothing, it takes all but 256 MiB of its limit. */
static void address_space(void)
{
    enum { THREADS = 8 };
    pthread_t threads[THREADS];
    pthread_attr_t small;
    struct rlimit limit;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 2 << 20);
    pthread_barrier_init(&together, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], &small, wait_twice, NULL);
    pthread_barrier_wait(&together);
    getrlimit(RLIMIT_AS, &limit);
    void *memory = mmap(NULL, limit.rlim_cur - (256 << 20), PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    printf("mapped: %d\n", memory != MAP_FAILED);
    pthread_barrier_wait(&together);
}

static void surroundings(void)
{
    printf("errno %d, dlerror %s\n", errno_at_start, dlerror());
    compute();
    DIR *descriptors = opendir("/proc/self/fd");
    for (struct dirent *entry; (entry = readdir(descriptors));)
        printf("descriptor %s\n", entry->d_name);
    printf("children: %d\n", waitpid(-1, NULL, WNOHANG | __WALL));
    closefrom(3);
    compute();
    printf("next descriptor: %d\n", open("/dev/null", O_RDONLY));
}

static void *stay_busy(void *unused)
{
    compute();
    pthread_barrier_wait(&together);
    return unused;
}

/* glibc repeats the change in every thread, by the signal that our ticks use. */
static void user_id(void)
{
    pthread_t thread;
    int failures = 0;
    pthread_barrier_init(&together, NULL, 2);
    pthread_create(&thread, NULL, stay_busy, NULL);
    for (int i = 0; i < 50; i++)
        failures += setuid(getuid()) != 0;
    pthread_barrier_wait(&together);
    pthread_join(thread, NULL);
    printf("failures: %d\n", failures + (setuid(getuid()) != 0));
}

static void data_as_stderr(void)
{
    dprintf(open("data", O_WRONLY | O_CREAT | O_TRUNC, 0666), "the program's\n");
    abort();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"coroutine", coroutine},
                 {"address-space", address_space},
                 {"surroundings", surroundings},
                 {"user-id", user_id},
                 {"data-as-stderr", data_as_stderr}};
    errno_at_start = errno;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
