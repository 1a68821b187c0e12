/* log_label.h: the rank that a launcher put in front of a line of output. */
#ifndef RANKWISE_STACKS_LOG_LABEL_H
#define RANKWISE_STACKS_LOG_LABEL_H

#include <stdint.h>

/* Step *LINE past "2: " (srun -l), "[1,2]<stderr>:" (Open MPI) or "[2] " (MPICH), and return the
 * rank. -1 if it has no label. */
int32_t log_take_label(char **line);

#endif
