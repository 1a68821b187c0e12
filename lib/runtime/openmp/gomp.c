#include "runtime/openmp/gomp.h"

#include "runtime/core/imports.h"
#include "runtime/openmp/regions.h"

#include <dlfcn.h>
#include <string.h>

/* Every argument of these calls is a pointer or an integer, so they are passed on as words. */
typedef uintptr_t word;
typedef void body(void *data);

static int (*thread_number)(void);

/* By region. These are written only when they change, so that they stay in the other threads'
 * caches: fetching one from the leading thread's core would cost more than all the timing. */
static struct work {
    body *function;
    void *data;
} works[OPENMP_MOST_REGIONS + 1] __attribute__((aligned(64)));

static void do_work(void *argument)
{
    const struct work *work = argument;
    member_begin((uint32_t)(work - works), thread_number);
    work->function(work->data);
    member_end();
}

static struct work *work_of(uint32_t region, body *function, void *data)
{
    struct work *work = &works[region];
    if (work->function != function || work->data != data)
        *work = (struct work){function, data};
    return work;
}

// clang-format off
#define FORKS(X)                                                                                   \
    X(parallel_sections) X(parallel_loop_static) X(parallel_loop_dynamic) X(parallel_loop_guided)  \
    X(parallel_loop_runtime) X(parallel_loop_nonmonotonic_dynamic)                                 \
    X(parallel_loop_nonmonotonic_guided) X(parallel_loop_nonmonotonic_runtime)                     \
    X(parallel_loop_maybe_nonmonotonic_runtime) X(parallel)
#define WAITS(X)                                                                                   \
    X(barrier) X(barrier_cancel) X(loop_end) X(loop_end_cancel) X(sections_end)                    \
    X(sections_end_cancel) X(single_copy_start) X(critical_start) X(critical_name_start)           \
    X(ordered_start)
#define TASKS(X) X(task) X(taskloop) X(taskloop_ull)
// clang-format on

#define FORK(name)                                                                                 \
    static void (*real_##name)(body *, void *, word, word, word, word, word, word);                \
    static void our_##name(body *function, void *data, word a, word b, word c, word d, word e,     \
                           word f)                                                                 \
    {                                                                                              \
        uint32_t region = region_begin((uintptr_t)function);                                       \
        real_##name(region ? do_work : function, region ? work_of(region, function, data) : data,  \
                    a, b, c, d, e, f);                                                             \
        if (region)                                                                                \
            region_end(region);                                                                    \
    }

#define WAIT(name)                                                                                 \
    static word (*real_##name)(word);                                                              \
    static word our_##name(word a)                                                                 \
    {                                                                                              \
        member_pause();                                                                            \
        word result = real_##name(a);                                                              \
        member_resume();                                                                           \
        return result;                                                                             \
    }

#define TASK(name)                                                                                 \
    static void (*real_##name)(word, word, word, word, word, word, word, word, word, word, word);  \
    static void our_##name(word a, word b, word c, word d, word e, word f, word g, word h, word i, \
                           word j, word k)                                                         \
    {                                                                                              \
        member_note_task();                                                                        \
        real_##name(a, b, c, d, e, f, g, h, i, j, k);                                              \
    }

FORKS(FORK)
WAITS(WAIT)
TASKS(TASK)

#define ROW(name) {"GOMP_" #name, (void **)&real_##name, (void *)our_##name},
static const struct {
    const char *name;
    void **real, *ours;
} calls[] = {FORKS(ROW) WAITS(ROW) TASKS(ROW)};

static void *choose(const char *name, const ElfW(Sym) * symbol)
{
    if (symbol->st_shndx != SHN_UNDEF || strncmp(name, "GOMP_", strlen("GOMP_")) != 0)
        return NULL;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strcmp(name, calls[i].name) == 0)
            return *calls[i].real ? calls[i].ours : NULL;
    return NULL;
}

static bool is_in_same_module(void *a, void *b)
{
    Dl_info one, other;
    return dladdr(a, &one) && dladdr(b, &other) && one.dli_fbase == other.dli_fbase;
}

/* A module that another libgomp serves must keep calling that. */
static int redirect(struct dl_phdr_info *module, size_t size, void *libraries)
{
    (void)size;
    if (libraries)
        *(int *)libraries +=
            strncmp(basename(module->dlpi_name), "libgomp", strlen("libgomp")) == 0;
    else
        imports_redirect_foreign(module, choose);
    return 0;
}

void gomp_start(void)
{
    void *parallel = dlsym(RTLD_DEFAULT, "GOMP_parallel");
    void *llvm = parallel ? dlsym(RTLD_DEFAULT, "__kmpc_fork_call") : NULL;
    int libraries = 0;
    if (parallel)
        dl_iterate_phdr(redirect, &libraries);
    /* LLVM's and Intel's libraries have these calls too, and report them through OMPT. */
    if (parallel && libraries <= 1 && !(llvm && is_in_same_module(parallel, llvm)) &&
        (thread_number = (int (*)(void))dlsym(RTLD_DEFAULT, "omp_get_thread_num"))) {
        for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
            *calls[i].real = dlsym(RTLD_DEFAULT, calls[i].name);
        dl_iterate_phdr(redirect, NULL);
    }
    dlerror(); /* The program must not find our failed look-ups there. */
}
