/* rewrite.h: putting profile-ranks in front of each program on a launcher's command line. */
#ifndef RANKWISE_LAUNCH_ADOPT_REWRITE_H
#define RANKWISE_LAUNCH_ADOPT_REWRITE_H

#include <stdbool.h>

struct words;

/* Add to COMMAND the words of ARGV, which begins with the launcher's name, with WRAPPER before each
 * program. Returns false if any part is not understood, or is not ours to wrap. */
bool adopt_rewrite(struct words *command, char **argv, const struct words *wrapper);

#endif
