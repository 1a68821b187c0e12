#include "common/signal_name.h"

#include "common/memory.h"

#include <signal.h>

#define NAMED(signal) [signal] = #signal
static const char *const names[] = {
    NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP),
    NAMED(SIGABRT), NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1),
    NAMED(SIGSEGV), NAMED(SIGUSR2), NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM),
    NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGPROF), NAMED(SIGSYS),  NAMED(SIGVTALRM)};

struct figure signal_name(int number)
{
    struct figure name;
    if ((unsigned)number < COUNT_OF(names) && names[number])
        snprintf(name.text, sizeof name.text, "%s", names[number]);
    else
        snprintf(name.text, sizeof name.text, "signal %d", number);
    return name;
}

static int find_start(const char *text, const char *const *starts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (starts[i] && text_starts_with(text, starts[i]))
            return (int)i;
    return 0;
}

int signal_named(const char *text)
{
    return find_start(text, names, COUNT_OF(names));
}

int signal_described(const char *text)
{
    static const char *const descriptions[] = {[SIGHUP] = "Hangup",
                                               [SIGINT] = "Interrupt",
                                               [SIGQUIT] = "Quit",
                                               [SIGILL] = "Illegal instruction",
                                               [SIGTRAP] = "Trace/breakpoint trap",
                                               [SIGABRT] = "Aborted",
                                               [SIGBUS] = "Bus error",
                                               [SIGFPE] = "Floating point exception",
                                               [SIGKILL] = "Killed",
                                               [SIGUSR1] = "User defined signal 1",
                                               [SIGSEGV] = "Segmentation fault",
                                               [SIGUSR2] = "User defined signal 2",
                                               [SIGPIPE] = "Broken pipe",
                                               [SIGTERM] = "Terminated",
                                               [SIGXCPU] = "CPU time limit exceeded",
                                               [SIGXFSZ] = "File size limit exceeded"};
    return find_start(text, descriptions, COUNT_OF(descriptions));
}

bool signal_is_sent(int number)
{
    return number == SIGKILL || number == SIGTERM || number == SIGINT || number == SIGHUP ||
           number == SIGQUIT || number == SIGXCPU || number == SIGUSR1 || number == SIGUSR2;
}
