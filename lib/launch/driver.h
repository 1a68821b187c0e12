/* driver.h: running the launcher, from outside the ranks. */
#ifndef RANKWISE_LAUNCH_DRIVER_H
#define RANKWISE_LAUNCH_DRIVER_H

#include <stdbool.h>

/* Run COMMAND, which starts the ranks of the run in FOLDER, and return the job's exit status.
 * With BARE, COMMAND is no launcher but one rank's supervisor, and has our terminal to itself. */
int driver_run(char *const *command, const char *folder, bool bare);

#endif
