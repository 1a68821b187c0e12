/* debug-ranks: run a program with a debugger or a checker on some of its ranks. */
#include "analysis/attach/attach.h"
#include "common/cli.h"
#include "common/error.h"
#include "launch/debugger/debugger.h"
#include "launch/driver/launch.h"
#include "launch/supervisor/program.h"

#include <err.h>
#include <string.h>

static const char about[] =
    "Run any MPI program with gdb, or Valgrind, on the chosen ranks.\n\n"
    "When any rank fails, each chosen rank writes its stack, arguments and local variables to "
    "RANK.gdb.log in the run's folder, and the job ends. The other ranks run at full speed, and "
    "all are recorded as under profile-ranks. This command starts the ranks itself, unless you put "
    "it after srun or mpirun. The exit status is the program's.\v"
    "Examples:\n"
    "  debug-ranks --ranks 0,1 ./solver\n"
    "  debug-ranks --ranks 2 -n 8 -x commands.dbx ./app\n"
    "  srun debug-ranks --ranks 0 --tool memcheck ./app; collect-job out";

static error_t parse_option(int key, char *arg, struct argp_state *state)
{
    (void)arg;
    struct launch *launch = state->input;
    if (key != ARGP_KEY_INIT)
        return ARGP_ERR_UNKNOWN;
    state->child_inputs[0] = launch->debugger;
    state->child_inputs[1] = launch;
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 2 && strcmp(argv[1], DEBUGGEE_OPTION) == 0)
        program_become(argv + 2, debuggee_restore());
    if (argc == 2 && strcmp(argv[1], "--print-python") == 0) { /* for gdb's `rankwise-python` */
        attach_print_python(stdout, stdin);
        return 0;
    }

    static const struct argp_child children[] = {
        {.argp = &debugger_argp}, {.argp = &launch_argp}, {0}};
    static const struct argp argp = {.parser = parse_option,
                                     .args_doc = "--ranks SET PROGRAM [ARG]...\n"
                                                 "--ranks SET --connect RUN",
                                     .doc = about,
                                     .children = children};
    static struct debugger_plan plan;
    static struct launch launch = {.debugger = &plan};
    cli_parse(&argp, argc, argv, ARGP_IN_ORDER, &launch);

    struct error err;
    if (plan.connect)
        return launch_connect(&plan, &err) < 0 ? cli_fail(&err) : 0;
    if (debugger_prepare(&plan, launch.key != 0, &err) < 0) {
        warnx("%s", err.text);
        return EXIT_MISUSE;
    }
    return launch_main(&launch);
}
