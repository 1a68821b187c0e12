/* log_line.h: ranks and places in a line of a log, and what launchers and terminals add to it. */
#ifndef RANKWISE_ANALYSIS_LOGS_LOG_LINE_H
#define RANKWISE_ANALYSIS_LOGS_LOG_LINE_H

#include <stdint.h>

/* TEXT's leading number, or -1 if it is none or cannot be a rank. */
int32_t log_rank(const char *text);

/* Cut ":LINE[:COLUMN]" off TEXT, and return the line, or 0. */
int log_split_location(char *text);

/* Step *LINE past "2: " (srun -l), "[1,2]<stderr>:" (Open MPI) or "[2] " (MPICH), and return the
 * rank. -1 if it has no label. */
int32_t log_take_label(char **line);

/* Take a terminal's colour codes out of TEXT, in place. */
void log_drop_colours(char *text);
/* Turn the no-break spaces that mail and web pages put in TEXT into blanks, in place. */
void log_plain_spaces(char *text);

#endif
