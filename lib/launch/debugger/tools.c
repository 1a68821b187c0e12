/* Choosing a tool's command line, and those of Valgrind and dbx. */
#include "launch/debugger/tools.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *debugger_log_path(const struct debugger_session *session)
{
    static const char *const endings[] = {[TOOL_GDB] = RUNFILE_GDB_LOG,
                                          [TOOL_MEMCHECK] = RUNFILE_MEMCHECK_LOG,
                                          [TOOL_CALLGRIND] = RUNFILE_CALLGRIND_LOG,
                                          [TOOL_DBX] = RUNFILE_DBX_LOG,
                                          [TOOL_INTERACTIVE] = RUNFILE_GDB_LOG,
                                          [TOOL_GDBSERVER] = RUNFILE_GDBSERVER_LOG,
                                          [TOOL_SANITIZER] = RUNFILE_SANITIZER_LOG};
    return xasprintf("%s/%d%s", session->folder, session->rank, endings[session->plan->tool]);
}

static void add_memcheck(struct words *command)
{
    struct error ignored;
    char *suppressions = layout_find("share/rankwise/valgrind/mpi.supp", &ignored);
    words_append(command, "--tool=memcheck", "--fullpath-after=", "--num-callers=40",
                 "--track-origins=yes", "--leak-check=no", "--keep-debuginfo=yes", NULL);
    if (suppressions)
        words_append(command, xasprintf("--suppressions=%s", suppressions), NULL);
}

static char *callgrind_path(const struct debugger_session *session)
{
    return xasprintf("%s/" RUNFILE_CALLGRIND "%d", session->folder, session->rank);
}

/* Each restart of the instrumentation zeroes the file's summary, so shares would pass 100%.
 * With that line made a comment, readers go by the totals. */
void debugger_finish(const struct debugger_session *session)
{
    if (!session->plan->only)
        return;
    char head[1 << 16], *path = callgrind_path(session);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    if (fd < 0)
        return;
    ssize_t got = read(fd, head, sizeof head);
    const char *line =
        got > 0 ? memmem(head, (size_t)got, "\nsummary:", strlen("\nsummary:")) : NULL;
    if (line)
        (void)!pwrite(fd, "#", 1, line + 1 - head);
    close(fd);
}

static void add_callgrind(struct words *command, const struct debugger_session *session,
                          bool wrapped)
{
    /* Through a variable, since Valgrind would expand a % in the path. */
    setenv("RANKWISE_CALLGRIND_FILE", callgrind_path(session), 1);
    words_append(
        command, "--tool=callgrind",
        xasprintf("--callgrind-out-file=%%q{RANKWISE_CALLGRIND_FILE}%s", wrapped ? ".%p" : ""),
        NULL);
    if (session->plan->only) {
        setenv("RANKWISE_CALLGRIND_ONLY", session->plan->only, 1);
        words_append(command, "--instr-atstart=no", "--collect-atstart=no", NULL);
    }
}

/* Valgrind would otherwise check the wrapper, and find nothing wrong with the program. */
static bool is_wrapper(const char *program)
{
    static const char *const wrappers[] = {"env",    "numactl", "taskset", "nice",
                                           "stdbuf", "time",    "bash",    "sh"};
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strcmp(basename(program), wrappers[i]) == 0)
            return true;
    char *interpreter = script_interpreter(program);
    free(interpreter);
    return interpreter != NULL;
}

static void valgrind_enter(struct words *command, const struct debugger_session *session, int log)
{
    bool wrapped = is_wrapper(session->program[0]);
    /* hwloc cannot ask the processor under Valgrind, and says so in words that read like an error.
     */
    setenv("HWLOC_COMPONENTS", "-x86", 0);
    /* Valgrind runs one thread at a time, and a rank that polls would starve its others. */
    words_append(command, xasprintf("--log-fd=%d", dup(log)), "--child-silent-after-fork=yes",
                 "--fair-sched=try", "--vgdb=no", wrapped ? "--trace-children=yes" : NULL, NULL);
    if (session->plan->tool == TOOL_MEMCHECK)
        add_memcheck(command);
    else
        add_callgrind(command, session, wrapped);
    words_append_argv(command, session->plan->tool_arguments.items);
    words_append_argv(command, session->program);
}

/* Each dbx has its own option for a file of commands, but all of them read stdin. */
static void dbx_enter(struct words *command, const struct debugger_session *session, int log)
{
    int control = open(session->plan->control_path, O_RDONLY | O_CLOEXEC);
    if (control < 0)
        err(EXIT_FAILURE, "%s", session->plan->control_path);
    dup2(control, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    words_append(command, session->program[0], NULL);
}

char **debugger_enter(const struct debugger_session *session)
{
    const struct debugger_plan *plan = session->plan;
    char *path = debugger_log_path(session);
    int log = run_file_create(session->folder, basename(path), O_WRONLY | O_APPEND);
    if (log < 0) {
        warn("%s", path);
        log = STDERR_FILENO;
    }
    free(path);

    struct words command = {0};
    words_append(&command, plan->command, NULL);
    cuda_set_environment(plan);
    if (plan->tool == TOOL_SANITIZER) {
        sanitizer_enter(&command, session, debugger_log_path(session));
        return command.items;
    }
    if (plan->tool == TOOL_MEMCHECK || plan->tool == TOOL_CALLGRIND) {
        valgrind_enter(&command, session, log);
        return command.items;
    }
    words_append_argv(&command, plan->tool_arguments.items);
    if (plan->tool == TOOL_DBX)
        dbx_enter(&command, session, log);
    else if (plan->tool == TOOL_GDBSERVER)
        gdbserver_enter(&command, session, log);
    else
        gdb_enter(&command, session, log);
    return command.items;
}
