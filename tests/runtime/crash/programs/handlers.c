/* Built as a library, and preloaded: installs the sort of handler that HANDLER names. Constructors
 * of later preloads run first, so its place in LD_PRELOAD puts it before or after the runtime. */
#include <execinfo.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *habit;

static void handle(int number)
{
    (void)!write(STDOUT_FILENO, "handled\n", 8);
    if (strcmp(habit, "exit") == 0)
        _exit(9);
    if (strcmp(habit, "abort") == 0) {
        signal(SIGABRT, SIG_DFL);
        abort();
    }
    if (strcmp(habit, "allocate") == 0) {
        void *volatile block = malloc(10000); /* NOLINT(bugprone-signal-handler) */
        free(block);                          /* NOLINT(bugprone-signal-handler) */
    }
    if (strcmp(habit, "trace") == 0)
        backtrace((void *[64]){0}, 64); /* NOLINT(bugprone-signal-handler) */
    if (strcmp(habit, "once") != 0)
        signal(number, SIG_DFL);
    if (strcmp(habit, "raise") == 0)
        raise(number);
}

/* Like Open MPI, it stays away if it finds another handler. */
__attribute__((constructor)) static void install(void)
{
    static const int numbers[] = {SIGSEGV, SIGABRT, SIGINT};
    if (!(habit = getenv("HANDLER")))
        return;
    struct sigaction old,
        action = {.sa_handler = handle, .sa_flags = strcmp(habit, "once") == 0 ? SA_RESETHAND : 0};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(numbers[i], &action, NULL);
}
