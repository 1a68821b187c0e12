/* log_line.h: what launchers and terminals add to a line of a program's output. */
#ifndef RANKWISE_ANALYSIS_LOGS_LOG_LINE_H
#define RANKWISE_ANALYSIS_LOGS_LOG_LINE_H

#include <stdint.h>

/* Step *LINE past "2: " (srun -l), "[1,2]<stderr>:" (Open MPI) or "[2] " (MPICH), and return the
 * rank. -1 if it has no label. */
int32_t log_take_label(char **line);

/* Take a terminal's colour codes out of TEXT, in place. */
void log_drop_colours(char *text);
/* Turn the no-break spaces that mail and web pages put in TEXT into blanks, in place. */
void log_plain_spaces(char *text);

#endif
