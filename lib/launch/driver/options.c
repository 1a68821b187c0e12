#include "launch/driver/launch.h"

#include "common/cli.h"
#include "common/error.h"
#include "common/memory.h"
#include "common/sigsafe/rank_list.h"
#include "common/text.h"
#include "launch/debugger/debugger.h"
#include "launch/driver/launcher.h"
#include "rundir/folder/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEY_OUT = 0x100,
    KEY_RUN,
    KEY_LAUNCHER,
    KEY_LAUNCHER_ARG,
    KEY_MPI,
    KEY_NO_COLLECT,
    KEY_CHECK,
    KEY_SPLIT_OUTPUT,
    KEY_SHARE,
    KEY_HANG_TIMEOUT,
    KEY_STALL_NOTE,
    KEY_TRAP_FPE,
    KEY_INIT_SNAN,
    KEY_GUARD_HEAP,
    KEY_CHECK_MPI,
    KEY_CORE,
    KEY_KEEP_GOING,
    KEY_PRINT_RANKS,
    KEY_SAMPLE_HZ,
    KEY_TRACE,
    KEY_TRACY,
    KEY_TRACY_PORT,
    KEY_GPU,
    KEY_NO_PROFILE,
    KEY_LAUNCH,
};

static const struct argp_option options[] = {
    {NULL, 0, NULL, 0, "Starting the ranks:", 10},
    {"np", 'n', "RANKS", 0,
     "Start this many ranks (default: the number of tasks in the allocation, or else as few as "
     "possible)",
     0},
    {"launcher", KEY_LAUNCHER, "COMMAND", 0,
     "Start the ranks with this command (default: srun in an allocation, otherwise mpirun); 'none' "
     "runs one process directly",
     0},
    {"launcher-arg", KEY_LAUNCHER_ARG, "ARG", 0, "Give the launcher this argument; may be repeated",
     0},
    {"mpi", KEY_MPI, "FAMILY", 0,
     "Which MPI the program uses, openmpi or mpich; needed only if it is a script", 0},
    {"check", KEY_CHECK, NULL, 0, "Check the options and start nothing", 0},

    {NULL, 0, NULL, 0, "Output:", 11},
    {"out", KEY_OUT, "DIR", 0, "Make the run's folder in DIR (default: out)", 0},
    {"run", KEY_RUN, "NAME", 0, "Name the run; if NAME is in use, the run is called NAME-2", 0},
    {"split-output", KEY_SPLIT_OUTPUT, NULL, 0,
     "Send each rank's output to RANK.stdout and RANK.stderr in the run's folder", 0},
    {"share", KEY_SHARE, NULL, 0,
     "Let your group read the run's folder, which is otherwise private", 0},
    {"no-collect", KEY_NO_COLLECT, NULL, 0,
     "Do not print the verdict or write the report at the end", 0},

    {NULL, 0, NULL, 0, "Crashes and hangs:", 12},
    {"hang-timeout", KEY_HANG_TIMEOUT, "SECONDS", 0,
     "End the job, with status 124, if a rank is waiting in MPI and no rank has made progress for "
     "this long",
     0},
    {"stall-note", KEY_STALL_NOTE, "SECONDS", 0,
     "Print a note in the log if no rank has made progress for this long (default: 60)", 0},
    {"trap-fpe", KEY_TRAP_FPE, "KINDS", OPTION_ARG_OPTIONAL,
     "Stop at the first floating-point exception; KINDS is a list from invalid,zero,overflow "
     "(default: all three)",
     0},
    {"init-snan", KEY_INIT_SNAN, NULL, 0,
     "Fill newly allocated memory with signalling NaNs, and stop when one is used", 0},
    {"guard-heap", KEY_GUARD_HEAP, NULL, 0,
     "Stop at the instruction that overruns a heap block, or uses a freed one", 0},
    {"check-mpi", KEY_CHECK_MPI, NULL, 0,
     "Also check MPI's types, buffers and one-sided calls, and look for hidden deadlocks and races",
     0},
    {"core", KEY_CORE, NULL, 0, "Allow core files, up to the largest size that the system permits",
     0},
    {"keep-going", KEY_KEEP_GOING, NULL, 0,
     "Do not end the job when a rank fails; the launcher may still do so", 0},
    {"print-ranks", KEY_PRINT_RANKS, "SET", 0, "Let rankwise_print write only on these ranks", 0},

    {NULL, 0, NULL, 0, "Recording:", 13},
    {"sample-hz", KEY_SAMPLE_HZ, "RATE", 0,
     "Sample each thread's stack this many times a second; 0 turns sampling off", 0},
    {"trace", KEY_TRACE, "MB", OPTION_ARG_OPTIONAL,
     "Record a timeline, of at most MB megabytes per rank (default: 64)", 0},
    {"tracy", KEY_TRACY, "SET", 0,
     "Stream these ranks to Tracy's viewer, if Rankwise was built with Tracy", 0},
    {"tracy-port", KEY_TRACY_PORT, "PORT", 0,
     "The port, on localhost, of the first of those ranks (default: 8086)", 0},
    {"gpu", KEY_GPU, NULL, 0, "Record CUDA kernels and copies, and each GPU's use", 0},
    {"no-profile", KEY_NO_PROFILE, NULL, 0,
     "Do not load Rankwise's library into the program; only its exit status, time and memory are "
     "recorded",
     0},

    {"launch-key", KEY_LAUNCH, "KEY", OPTION_HIDDEN, NULL, 0},
    {0},
};

static void add_setting(struct launch *launch, const char *name, const char *value)
{
    words_add(&launch->settings, "RANKWISE_%s=%s", name, value);
}

static void add_number(struct launch *launch, const char *name, int64_t value)
{
    words_add(&launch->settings, "RANKWISE_%s=%" PRId64, name, value);
}

static void parse_traps(struct argp_state *state, const char *text)
{
    static const char *const kinds[] = {"invalid", "zero", "overflow", NULL};
    char chosen[32] = "", *copy = xstrdup(text), *rest = copy;
    for (char *word; (word = strsep(&rest, ","));) {
        const char *kind = kinds[cli_choice(state, "--trap-fpe", text_trim(word), kinds)];
        size_t used = strlen(chosen);
        if (!strstr(chosen, kind))
            snprintf(chosen + used, sizeof chosen - used, "%s%s", used ? "," : "", kind);
    }
    add_setting(state->input, "TRAP_FPE", chosen);
    free(copy);
}

static void parse_ranks(struct argp_state *state, const char *option, const char *setting,
                        const char *text)
{
    struct rank_range range;
    int found;
    for (const char *cursor = text; (found = rank_list_next(&cursor, &range)) > 0;)
        continue;
    if (found < 0)
        argp_error(state, "%s needs ranks like 0,4-7 or all, not '%s'", option, text);
    add_setting(state->input, setting, text);
}

/* All that follows the program's name is the program's. */
static void take_program(struct argp_state *state)
{
    struct launch *launch = state->input;
    launch->program = &state->argv[state->next - 1];
    for (int i = 1; i < state->next - 1; i++)
        if (i + 1 != state->quoted)
            words_append(&launch->options, state->argv[i], NULL);
    state->next = state->argc;

    const char *name = basename(launch->program[0]);
    if (launcher_is_named(name))
        argp_error(
            state,
            "%s must come first, as in %s [ITS OPTIONS] %s PROGRAM; or leave it out and give -n",
            name, name, state->name);
}

static error_t parse_recording_option(int key, const char *arg, struct argp_state *state)
{
    enum { DEFAULT_TRACE_MB = 64, MOST_TRACE_MB = 1 << 20, FASTEST_HZ = 10000 };
    struct launch *launch = state->input;
    switch (key) {
    case KEY_TRAP_FPE:
        parse_traps(state, arg ? arg : "invalid,zero,overflow");
        return 0;
    case KEY_GUARD_HEAP:
        add_number(launch, "GUARD_HEAP", 1);
        return 0;
    case KEY_INIT_SNAN:
        add_number(launch, "INIT_SNAN", 1);
        return 0;
    case KEY_CHECK_MPI:
        add_number(launch, "CHECK_MPI", 1);
        return 0;
    case KEY_PRINT_RANKS:
        parse_ranks(state, "--print-ranks", "PRINT_RANKS", arg);
        return 0;
    case KEY_TRACY:
        parse_ranks(state, "--tracy", "TRACY_RANKS", arg);
        return 0;
    case KEY_TRACY_PORT:
        add_number(launch, "TRACY_PORT", cli_integer(state, "--tracy-port", arg, 1, UINT16_MAX));
        return 0;
    case KEY_SAMPLE_HZ:
        add_number(launch, "SAMPLE_HZ", cli_integer(state, "--sample-hz", arg, 0, FASTEST_HZ));
        return 0;
    case KEY_TRACE:
        add_number(launch, "TRACE_MB",
                   arg ? cli_integer(state, "--trace", arg, 1, MOST_TRACE_MB) : DEFAULT_TRACE_MB);
        return 0;
    case KEY_GPU: {
        struct error err;
        if (gpu_recording_settings(&launch->settings, &err) < 0)
            argp_error(state, "--gpu: %s", err.text);
        return 0;
    }
    case KEY_NO_PROFILE:
        launch->no_profile = true;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    static const char *const families[] = {"openmpi", "mpich", NULL};
    struct launch *launch = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        launch->stall_note_s = 60;
        return 0;
    case 'n':
        /* mpirun's -np reaches getopt as -n with the value "p". */
        if (strcmp(arg, "p") == 0 && state->next < state->argc)
            arg = state->argv[state->next++];
        launch->ranks = (int32_t)cli_integer(state, "-n", arg, 1, RANK_LIMIT - 1);
        return 0;
    case KEY_LAUNCHER:
        if (!arg[strspn(arg, " \t")])
            argp_error(state, "--launcher needs a command");
        launch->launcher = arg;
        return 0;
    case KEY_LAUNCHER_ARG:
        words_append(&launch->launcher_arguments, arg, NULL);
        return 0;
    case KEY_MPI:
        launch->family = MPI_OPENMPI + cli_choice(state, "--mpi", arg, families);
        return 0;
    case KEY_CHECK:
        launch->check = true;
        return 0;
    case KEY_OUT:
        launch->out = arg;
        return 0;
    case KEY_RUN:
        if (!run_name_is_valid(arg))
            argp_error(state, "--run needs up to 96 letters, digits and -_+=, not '%s'", arg);
        launch->run = arg;
        return 0;
    case KEY_SPLIT_OUTPUT:
        launch->split_output = true;
        return 0;
    case KEY_SHARE:
        add_number(launch, "SHARE", 1);
        return 0;
    case KEY_NO_COLLECT:
        launch->no_collect = true;
        return 0;
    case KEY_HANG_TIMEOUT:
        launch->hang_timeout_s = cli_number(state, "--hang-timeout", arg, 0);
        return 0;
    case KEY_STALL_NOTE:
        launch->stall_note_s = cli_number(state, "--stall-note", arg, 1);
        return 0;
    case KEY_CORE:
        launch->core_files = true;
        return 0;
    case KEY_KEEP_GOING:
        launch->keep_going = true;
        return 0;
    case KEY_LAUNCH:
        launch->key = strtoull(arg, &arg, 16);
        launch->uses_mpi = strcmp(arg, "+mpi") == 0;
        return 0;
    case ARGP_KEY_ARG:
        take_program(state);
        return 0;
    case ARGP_KEY_END:
        if (!launch->program && !launch->check && !(launch->debugger && launch->debugger->connect))
            argp_error(state, "name the program to run");
        return 0;
    default:
        return parse_recording_option(key, arg, state);
    }
}

const struct argp launch_argp = {.options = options, .parser = parse_option};
