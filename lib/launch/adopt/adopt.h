/* adopt.h: the folder of stand-ins for srun, mpirun and mpiexec, and its place in PATH. */
#ifndef RANKWISE_LAUNCH_ADOPT_ADOPT_H
#define RANKWISE_LAUNCH_ADOPT_ADOPT_H

#include <stdio.h>

struct error;

/* Print the shell code that puts it first in PATH, and in bash keeps it there. */
int adopt_print_shell_code(FILE *out, struct error *err);

/* Take it out of this process's PATH, that of any other Rankwise too. */
void adopt_leave_path(void);

#endif
