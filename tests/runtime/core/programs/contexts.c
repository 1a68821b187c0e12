/* Calls getppid twice from one place, then from a handler, a small coroutine, a thread and a child.
 */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

static void ask(void)
{
    getppid();
}

static void ask_in_handler(int number)
{
    (void)number;
    ask();
}

static void *ask_in_thread(void *unused)
{
    ask();
    return unused;
}

int main(void)
{
    enum { GUARD = 1 << 16, SIZE = 4096 };
    static ucontext_t back, coroutine;
    pthread_t thread;
    for (int i = 0; i < 2; i++)
        ask();
    signal(SIGUSR1, ask_in_handler);
    raise(SIGUSR1);

    char *memory = mmap(NULL, GUARD + SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(memory + GUARD, SIZE, PROT_READ | PROT_WRITE);
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = memory + GUARD, .ss_size = SIZE};
    coroutine.uc_link = &back;
    makecontext(&coroutine, ask, 0);
    swapcontext(&back, &coroutine);

    pthread_create(&thread, NULL, ask_in_thread, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        ask();
    else
        wait(NULL);
    return 0;
}
