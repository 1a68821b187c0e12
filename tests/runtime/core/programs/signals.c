/* Uses signals in ways that a profiler can disturb, and prints what it sees. */
#include <errno.h>
#include <execinfo.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static volatile int handled[NSIG], frames_seen;
static volatile char *page;
static sigjmp_buf way_out;
static sigset_t all, none;
static char **arguments;

/* Long enough for a tick of the slowest kernel. */
static void compute(void)
{
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 40;)
        continue;
}

static void count(int number)
{
    handled[number]++;
}

static void show_set(const char *name, const sigset_t *set)
{
    printf("%s:", name);
    for (int number = 1; number < NSIG; number++)
        if (sigismember(set, number) == 1)
            printf(" %d", number);
    printf("\n");
}

#define SHOW(call) (compute(), errno = 0, printf("%s: %d", #call, (int)(call)), printf(" %m\n"))

static void waits_with_no_handlers(void)
{
    struct timespec moment = {0, 1000};
    struct signalfd_siginfo info;
    struct epoll_event event;
    sigset_t set;
    sigprocmask(SIG_BLOCK, &all, NULL);
    SHOW(pselect(0, NULL, NULL, NULL, &moment, &none));
    SHOW(ppoll(NULL, 0, &moment, &none));
    SHOW(epoll_pwait(epoll_create1(0), &event, 1, 1, &none));
    SHOW(sigtimedwait(&all, NULL, &moment));
    SHOW(read(signalfd(-1, &all, SFD_NONBLOCK), &info, sizeof info));
    SHOW(sigpending(&set));
    show_set("pending", &set);
    sigprocmask(SIG_BLOCK, NULL, &set);
    show_set("blocked", &set);
    raise(SIGURG);
    SHOW(sigwaitinfo(&all, NULL));
}

static void waits(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, count);
    waits_with_no_handlers();
    compute();
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
    sigsuspend(&none);
    for (int number = 1; number < NSIG; number++)
        if (handled[number])
            printf("handled %d: %d\n", number, handled[number]);
}

static void use_much_stack(int number, siginfo_t *info, void *context)
{
    volatile char locals[1 << 20];
    void *frames[64];
    for (size_t i = sizeof locals; i; i -= 1024)
        locals[i - 1] = (char)number;
    compute();
    frames_seen = backtrace(frames, 64);
    handled[info->si_signo] += context && locals[1023] == number;
    mprotect((void *)page, 4096, PROT_READ | PROT_WRITE);
}

__attribute__((noinline)) static void *raise_each(void *unused)
{
    static const int numbers[] = {SIGFPE, SIGABRT, SIGTERM, SIGUSR1, SIGURG, SIGCHLD, 40};
    volatile double half = 0.5;
    double kept_in_a_register = half * 3;
    mprotect((void *)page, 4096, PROT_NONE);
    *page = 1;
    kept_in_a_register += half;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        raise(numbers[i]);
        printf("%d: %d, unwound: %d\n", numbers[i], handled[numbers[i]], frames_seen > 5);
    }
    printf("faults: %d, %g\n", handled[SIGSEGV], kept_in_a_register);
    return unused;
}

/* SA_ONSTACK with no alternate stack, as Python has it, means the usual stack. */
static void large_handlers(void)
{
    pthread_t thread;
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int flags = 0; flags <= SA_ONSTACK; flags += SA_ONSTACK) {
        struct sigaction action = {.sa_sigaction = use_much_stack, .sa_flags = SA_SIGINFO | flags};
        for (int number = 1; number < NSIG; number++)
            sigaction(number, &action, NULL);
        raise_each(NULL);
    }
    pthread_create(&thread, NULL, raise_each, NULL);
    pthread_join(thread, NULL);
    fflush(stdout);
    if (fork() == 0) {
        raise_each(NULL);
        fflush(stdout);
        _exit(0);
    }
    while (wait(NULL) < 0 && errno == EINTR)
        continue;
}

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void jumps(void)
{
    signal(SIGSEGV, jump_out);
    for (volatile int turn = 0; turn < 1000; turn++)
        if (!sigsetjmp(way_out, 1))
            raise(SIGSEGV);
    puts("jumped");
}

static void old_calls(void)
{
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    printf("%d ", sigset(SIGTERM, count) == SIG_DFL);
    printf("%d ", sysv_signal(SIGINT, count) == SIG_DFL);
    printf("%d\n", sigset(SIGTERM, SIG_HOLD) == count);
}

/* Most of its time is spent in exec, where a tick must not reach the next program. */
static void execs(void)
{
    if (strlen(arguments[0]) < 100) {
        char longer[128];
        snprintf(longer, sizeof longer, "%s.", arguments[0]);
        execl("/proc/self/exe", longer, arguments[1], (char *)NULL);
    }
    puts("arrived");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"waits", waits},
                 {"waits-with-no-handlers", waits_with_no_handlers},
                 {"large-handlers", large_handlers},
                 {"jumps", jumps},
                 {"old-calls", old_calls},
                 {"execs", execs}};
    arguments = argv;
    sigfillset(&all);
    sigemptyset(&none);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (argc > 1 && strcmp(argv[1], cases[i].name) == 0)
            cases[i].run();
    return 0;
}
