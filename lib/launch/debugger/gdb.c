/* The command lines of gdb and gdbserver. What gdb does around the control file is in
 * share/gdb/harness/. */
#include "launch/debugger/tools.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/sigsafe/folder.h"
#include "common/text.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

static void add_script(struct words *command, const char *text)
{
    int fd = memfd_create("rankwise-control", 0);
    if (fd < 0 || write_all(fd, text, strlen(text)) < 0)
        err(EXIT_FAILURE, "cannot pass commands to gdb");
    words_append(command, "-x", xasprintf("/proc/self/fd/%d", fd), NULL);
}

static void add_harness(struct words *command, const char *name)
{
    struct error error;
    char *path = layout_find(xasprintf("share/rankwise/gdb/harness/%s", name), &error);
    if (!path)
        errx(EXIT_FAILURE, "%s", error.text);
    words_append(command, "-x", path, NULL);
}

static void add_control(struct words *command, const struct control *control)
{
    for (size_t i = 0; i < control->command_count; i++) {
        char *text = control->commands[i];
        size_t first_line = strcspn(text, "\n");
        if (text[first_line + 1])
            add_script(command, text);
        else
            words_append(command, "-ex", xstrndup(text, first_line), NULL);
    }
}

/* /proc/PID/exe needs no quoting, whatever folder we are installed in. */
static char *own_path(void)
{
    return xasprintf("/proc/%d/exe", getppid());
}

/* gdb can start a script only through its interpreter. */
static void add_program(struct words *command, char *const *program)
{
    char *path = process_find(program[0]), *argument = script_interpreter(program[0]);
    if (argument) {
        char *interpreter = strsep(&argument, " \t");
        words_append(command, interpreter, argument ? text_trim(argument) : NULL, NULL);
    }
    words_append(command, path ? path : program[0], NULL);
    words_append_argv(command, program + 1);
}

/* Slurm signals every process of a step, and gdb would die of most signals. */
static void block_launcher_signals(bool keep_interrupt)
{
    static const int signals[] = {SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM, SIGQUIT};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        sigaddset(&set, signals[i]);
    if (!keep_interrupt)
        sigaddset(&set, SIGINT);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

static void replace_streams(int in, int out, int errors)
{
    dup2(in, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
}

static void add_unattended(struct words *command, const struct debugger_session *session, int log)
{
    const struct control *control = &session->plan->control;
    /* Each sample passes through gdb. A few give a rank that is killed outright a last known place.
     */
    setenv("RANKWISE_SAMPLE_HZ", "50", 0);
    setpgid(0, 0);
    replace_streams(open("/dev/null", O_RDONLY | O_CLOEXEC), log, log);
    words_append(command, "-nx", "-batch", NULL);
    add_harness(command, "unattended.gdb");
    add_control(command, control);
    if (!control->runs)
        words_append(command, "-ex", "run", NULL);
    words_append(command, "-ex", "rankwise-run-to-end", "-ex", "rankwise-tell-status", NULL);
}

static void add_interactive(struct words *command, const struct debugger_session *session, int log)
{
    const struct control *control = &session->plan->control;
    setsid();
    ioctl(session->console, TIOCSCTTY, 0);
    replace_streams(session->console, session->console, session->console);
    words_append(command, "-quiet", "-ex", xasprintf("set prompt (rank %d) ", session->rank), "-ex",
                 xasprintf("set logging file /proc/self/fd/%d", dup(log)), NULL);
    add_harness(command, "interactive.gdb");
    add_control(command, control);
    if (!control->runs)
        words_append(command, "-ex", "start", NULL);
}

void gdb_enter(struct words *command, const struct debugger_session *session, int log)
{
    bool attended = debugger_is_attended(session->plan);
    debuggee_set_aside(session);
    block_launcher_signals(attended);
    add_script(command,
               xasprintf("set exec-wrapper %s " DEBUGGEE_OPTION "\n"
                         "set $rank = %d\n"
                         "set $rankwise_interrupt = %d\n"
                         "define rankwise-tell\n"
                         "  append binary value /proc/self/fd/%d (int)($arg0 * %d + $arg1)\n"
                         "end\n"
                         "define rankwise-python\n"
                         "  pipe thread | %s --print-python\n"
                         "end\n",
                         own_path(), session->rank, DEBUGGER_INTERRUPT, session->events, EVENT_KIND,
                         own_path()));
    add_harness(command, "common.gdb");
    char *for_cuda = is_cuda_gdb(session->plan) ? cuda_gdb_script(session->plan, attended) : NULL;
    if (for_cuda)
        add_script(command, for_cuda);
    free(for_cuda);
    if (attended)
        add_interactive(command, session, log);
    else
        add_unattended(command, session, log);
    words_append(command, "--args", NULL);
    add_program(command, session->program);
}

void gdbserver_enter(struct words *command, const struct debugger_session *session, int log)
{
    debuggee_set_aside(session);
    block_launcher_signals(false);
    setpgid(0, 0);
    replace_streams(session->console, session->console, log);
    words_append(command, "--once", "--wrapper", own_path(), DEBUGGEE_OPTION, "--", "-", NULL);
    add_program(command, session->program);
}
