/* profile-ranks: run any program under the runtime. */
#include "common/cli.h"
#include "launch/driver/launch.h"

static const char about[] =
    "Run any MPI program, unchanged, and record where its time goes and how it ends.\n\n"
    "On its own, it starts the ranks and ends by printing the verdict and the profile. After srun "
    "or mpirun it records that one rank; run collect-job afterwards. It exits as the program does."
    "\v"
    "Examples:\n"
    "  profile-ranks -n 4 ./app input.dat\n"
    "  srun profile-ranks --hang-timeout 600 ./app; collect-job out";

int main(int argc, char **argv)
{
    static const struct argp_child children[] = {{.argp = &launch_argp}, {0}};
    static const struct argp argp = {
        .args_doc = "PROGRAM [ARG]...", .doc = about, .children = children};
    static struct launch launch;
    cli_parse(&argp, argc, argv, ARGP_IN_ORDER, &launch);
    return launch_main(&launch);
}
