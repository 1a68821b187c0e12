/* Uses signals in healthy ways, and prints what it sees of them. With an argument, it then fails.
 */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static sigjmp_buf way_out;
static volatile char *page;
static volatile int calls;

static void jump_out(int number)
{
    siglongjmp(way_out, number);
}

static void unprotect(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    calls += context && info->si_addr == page && sigismember(&mask, number) &&
             sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGUSR1);
    mprotect((void *)page, 4096, PROT_READ | PROT_WRITE);
}

static void count(int number)
{
    calls += number > 0;
}

static void show_dispositions(const char *who)
{
    printf("%s:", who);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        printf(" %c%x",
               action.sa_handler == SIG_DFL   ? 'd'
               : action.sa_handler == SIG_IGN ? 'i'
               : action.sa_handler == count   ? 'c'
                                              : '?',
               action.sa_flags & (SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_NODEFER));
    }
    printf("\n");
    fflush(stdout);
}

static void show_stack(void)
{
    stack_t stack;
    sigaltstack(NULL, &stack);
    printf("alternate stack: %zu %d\n", stack.ss_size, stack.ss_flags);
}

static void recover_from_faults(void)
{
    page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_sigaction = unprotect, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR2);
    sigaction(SIGSEGV, &action, NULL);
    for (int i = 0; i < 1000; i++) {
        *page = 1;
        mprotect((void *)page, 4096, PROT_NONE);
    }
    printf("repaired: %d\n", calls);

    signal(SIGSEGV, jump_out);
    signal(SIGABRT, jump_out);
    if (!sigsetjmp(way_out, 1))
        *page = 1;
    if (!sigsetjmp(way_out, 1))
        abort();
    printf("was ours: %d\n", signal(SIGSEGV, SIG_DFL) == jump_out);
    signal(SIGABRT, count);
    raise(SIGABRT);
}

static void use_other_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGUSR1, SIGURG};
    calls = 0;
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        signal(numbers[i], count);
        raise(numbers[i]);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    raise(SIGHUP);
    for (clock_t began = clock(); clock() - began < CLOCKS_PER_SEC / 20;)
        continue;
    printf("handled: %d\n", calls);

    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    printf("interrupted: %d\n", poll(NULL, 0, -1) < 0 && errno == EINTR);
    alarm(0);
}

int main(int argc, char **argv)
{
    static char small[16384];
    show_dispositions("start");
    show_stack();
    sigaltstack(&(stack_t){.ss_sp = small, .ss_size = sizeof small}, NULL);
    show_stack();
    recover_from_faults();
    use_other_signals();
    if (fork() == 0) {
        show_dispositions("child");
        _exit(0);
    }
    wait(NULL);
    if (vfork() == 0) {           /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
        signal(SIGTERM, SIG_DFL); /* NOLINT(clang-analyzer-unix.Vfork): as Python does */
        _exit(0);
    }
    show_dispositions("end");
    if (argc > 1 && strcmp(argv[1], "crash") == 0)
        *page = 2; /* later */
    if (argc > 1)
        exit(5);
    printf("left for the last thread to flush\n");
    pthread_exit(NULL);
}
