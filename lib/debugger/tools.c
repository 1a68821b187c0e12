/* Choosing a tool's command line, and those of Valgrind and dbx. */
#include "debugger/tools.h"

#include "base/error.h"
#include "base/layout.h"
#include "base/memory.h"

#include <err.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

char *debugger_log_path(const struct debugger_session *session)
{
    static const char *const names[] = {
        [TOOL_GDB] = "gdb", [TOOL_MEMCHECK] = "memcheck", [TOOL_CALLGRIND] = "callgrind",
        [TOOL_DBX] = "dbx", [TOOL_INTERACTIVE] = "gdb",   [TOOL_GDBSERVER] = "gdbserver"};
    return xasprintf("%s/%d.%s.log", session->folder, session->rank, names[session->plan->tool]);
}

static void add_memcheck(struct command *command)
{
    struct error ignored;
    char *suppressions = layout_find("share/rankwise/valgrind/mpi.supp", &ignored);
    command_add(command, "--tool=memcheck", "--fullpath-after=", "--num-callers=40",
                "--track-origins=yes", "--leak-check=no", "--keep-debuginfo=yes", NULL);
    if (suppressions)
        command_add(command, xasprintf("--suppressions=%s", suppressions), NULL);
}

static void add_callgrind(struct command *command, const struct debugger_session *session)
{
    /* Through a variable, since Valgrind would expand a % in the path. */
    setenv("RANKWISE_CALLGRIND_FILE",
           xasprintf("%s/callgrind.out.%d", session->folder, session->rank), 1);
    command_add(command, "--tool=callgrind", "--callgrind-out-file=%q{RANKWISE_CALLGRIND_FILE}",
                NULL);
    if (session->plan->only) {
        setenv("RANKWISE_CALLGRIND_ONLY", session->plan->only, 1);
        command_add(command, "--instr-atstart=no", "--collect-atstart=no", NULL);
    }
}

static void valgrind_enter(struct command *command, const struct debugger_session *session, int log)
{
    /* Valgrind runs one thread at a time, and a rank that polls would starve its others. */
    command_add(command, xasprintf("--log-fd=%d", dup(log)), "--child-silent-after-fork=yes",
                "--fair-sched=try", "--vgdb=no", NULL);
    if (session->plan->tool == TOOL_MEMCHECK)
        add_memcheck(command);
    else
        add_callgrind(command, session);
    command_add_all(command, session->plan->tool_arguments.words);
    command_add_all(command, session->program);
}

/* Each dbx has its own option for a file of commands, but all of them read stdin. */
static void dbx_enter(struct command *command, const struct debugger_session *session, int log)
{
    int control = open(session->plan->control_path, O_RDONLY | O_CLOEXEC);
    if (control < 0)
        err(EXIT_FAILURE, "%s", session->plan->control_path);
    dup2(control, STDIN_FILENO);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    command_add(command, session->program[0], NULL);
}

char **debugger_enter(const struct debugger_session *session)
{
    const struct debugger_plan *plan = session->plan;
    char *path = debugger_log_path(session);
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) {
        warn("%s", path);
        log = STDERR_FILENO;
    }
    free(path);

    struct command command = {0};
    command_add(&command, plan->command, NULL);
    if (plan->tool == TOOL_MEMCHECK || plan->tool == TOOL_CALLGRIND) {
        valgrind_enter(&command, session, log);
        return command.words;
    }
    command_add_all(&command, plan->tool_arguments.words);
    if (plan->tool == TOOL_DBX)
        dbx_enter(&command, session, log);
    else if (plan->tool == TOOL_GDBSERVER)
        gdbserver_enter(&command, session, log);
    else
        gdb_enter(&command, session, log);
    return command.words;
}
