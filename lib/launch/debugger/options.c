#include "launch/debugger/tools.h"

#include "common/cli.h"
#include "common/error.h"
#include "common/file.h"
#include "common/layout.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    KEY_DEBUGGER = 0x200,
    KEY_TOOL,
    KEY_TOOL_ARG,
    KEY_ONLY,
    KEY_INTERACTIVE,
    KEY_GDBSERVER,
    KEY_CONNECT,
    KEY_GPU_SYNC,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Debugging:", 1},
    {"ranks", 'r', "SET", 0, "The ranks to debug, such as 0,4-7 or all", 0},
    {"control", 'x', "FILE", 0,
     "A file of gdb or dbx commands, or the name of a built-in one: crash (the default), fpe, "
     "breakpoint or watchpoint",
     0},
    {"debugger", KEY_DEBUGGER, "COMMAND", 0,
     "Use this debugger: another gdb, such as cuda-gdb, or dbx, which gets the control file "
     "unchanged",
     0},
    {"interactive", KEY_INTERACTIVE, NULL, 0, "Give each chosen rank a gdb in a tmux pane", 0},
    {"gdbserver", KEY_GDBSERVER, NULL, 0,
     "Make each chosen rank wait until your own debugger connects", 0},
    {"connect", KEY_CONNECT, "RUN", 0,
     "Connect to the ranks of a run that was started with --interactive or --gdbserver", 0},
    {"tool", KEY_TOOL, "TOOL", 0,
     "gdb (the default), Valgrind's memcheck or callgrind, or CUDA's compute-sanitizer", 0},
    {"gpu-sync", KEY_GPU_SYNC, NULL, 0,
     "Wait for each CUDA kernel to finish, so that the verdict can name the one that fails", 0},
    {"only", KEY_ONLY, "NAME", 0, "Make callgrind measure only this zone or region", 0},
    {"tool-arg", KEY_TOOL_ARG, "ARG", 0, "Give the tool this argument; may be repeated", 0},
    {0},
};

static void choose_tool(struct argp_state *state, enum debugger_tool tool)
{
    struct debugger_plan *plan = state->input;
    if (plan->tool != TOOL_GDB && tool != TOOL_GDB && plan->tool != tool)
        argp_error(state, "choose one of --tool, --interactive, --gdbserver and --debugger dbx");
    if (tool != TOOL_GDB)
        plan->tool = tool;
}

static void check_together(struct argp_state *state)
{
    const struct debugger_plan *plan = state->input;
    bool reads_control =
        plan->tool == TOOL_GDB || plan->tool == TOOL_DBX || plan->tool == TOOL_INTERACTIVE;
    if (!plan->ranks.range_count)
        argp_error(state, "say which ranks to debug, as in --ranks 0,1");
    if (plan->only && plan->tool != TOOL_CALLGRIND)
        argp_error(state, "--only needs --tool callgrind");
    if (plan->control_path && !reads_control)
        argp_error(state, "this tool takes no control file");
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const tools[] = {"gdb", "memcheck", "callgrind", "compute-sanitizer", NULL};
    struct debugger_plan *plan = state->input;
    struct error err;
    switch (key) {
    case 'r':
        if (rankset_parse(&plan->ranks, arg, &err) < 0)
            argp_error(state, "--ranks: %s", err.text);
        return 0;
    case 'x':
        plan->control_path = arg;
        return 0;
    case KEY_DEBUGGER:
        plan->command = arg;
        choose_tool(state, strstr(basename(arg), "dbx") ? TOOL_DBX : TOOL_GDB);
        return 0;
    case KEY_INTERACTIVE:
        choose_tool(state, TOOL_INTERACTIVE);
        return 0;
    case KEY_GDBSERVER:
        choose_tool(state, TOOL_GDBSERVER);
        return 0;
    case KEY_CONNECT:
        plan->connect = arg;
        return 0;
    case KEY_TOOL:
        choose_tool(state, cli_choice(state, "--tool", arg, tools));
        return 0;
    case KEY_GPU_SYNC:
        plan->gpu_sync = true;
        return 0;
    case KEY_ONLY:
        plan->only = arg;
        return 0;
    case KEY_TOOL_ARG:
        words_append(&plan->tool_arguments, arg, NULL);
        return 0;
    case ARGP_KEY_END:
        check_together(state);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

const struct argp debugger_argp = {.options = options, .parser = parse_option};

bool debugger_is_attended(const struct debugger_plan *plan)
{
    return plan->tool == TOOL_INTERACTIVE || plan->tool == TOOL_GDBSERVER;
}

bool debugger_is_parent(const struct debugger_plan *plan)
{
    return plan->tool == TOOL_GDB || debugger_is_attended(plan);
}

/* A file of the user's comes first, then one of ours. */
static void find_control(struct debugger_plan *plan)
{
    const char *name = plan->control_path ? plan->control_path : "crash";
    /* A program called "crash" in this folder is not the control file that is meant. */
    if (strchr(name, '/') || (plan->control_path && access(name, F_OK) == 0 &&
                              (strchr(name, '.') || access(name, X_OK) < 0)))
        return;
    struct error ignored;
    const char *ending = strchr(name, '.') ? "" : plan->tool == TOOL_DBX ? ".dbx" : ".gdb";
    char *part = xasprintf("share/rankwise/gdb/%s%s", name, ending);
    char *ours = layout_find(part, &ignored);
    free(part);
    plan->control_path = ours ? ours : (char *)name;
}

static int read_control(struct debugger_plan *plan, struct error *err)
{
    enum { LARGEST = 256 << 10 };
    find_control(plan);
    char *text = file_read_text(plan->control_path, LARGEST, err);
    if (!text)
        return -1;
    int result =
        plan->tool == TOOL_DBX ? 0 : control_parse(&plan->control, text, plan->control_path, err);
    free(text);
    return result;
}

int debugger_prepare(struct debugger_plan *plan, bool skip_checks, struct error *err)
{
    static const char *const commands[] = {[TOOL_GDB] = "gdb",
                                           [TOOL_MEMCHECK] = "valgrind",
                                           [TOOL_CALLGRIND] = "valgrind",
                                           [TOOL_DBX] = "dbx",
                                           [TOOL_INTERACTIVE] = "gdb",
                                           [TOOL_GDBSERVER] = "gdbserver",
                                           [TOOL_SANITIZER] = "compute-sanitizer"};
    if (!plan->command)
        plan->command = commands[plan->tool];
    if ((plan->control_path || plan->tool == TOOL_GDB || plan->tool == TOOL_DBX) &&
        read_control(plan, err) < 0)
        return -1;
    if (skip_checks)
        return 0;
    if (!process_can_find(plan->command))
        return error_set(err, "%s: not found; install it, or load its module", plan->command);
    struct words settings = {0};
    bool records = plan->gpu_sync && !is_cudas_tool(plan);
    if (records && gpu_recording_settings(&settings, err) < 0)
        return error_prefix(err, "--gpu-sync");
    words_clear(&settings);
    return control_check(&plan->control, plan->command, plan->control_path, err);
}
