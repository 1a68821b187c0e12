/* log_line.h: ranks and places in a line of a log, and what launchers and terminals add to it. */
#ifndef RANKWISE_ANALYSIS_LOGS_LOG_LINE_H
#define RANKWISE_ANALYSIS_LOGS_LOG_LINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* TEXT's leading number, or -1 if it is none or cannot be a rank. */
int32_t log_rank(const char *text);

/* Cut ":LINE[:COLUMN]" off TEXT, and return the line, or 0. */
int log_split_location(char *text);

/* Step *LINE past "2: " (srun -l), "[1,2]<stderr>:" (Open MPI), "[2] " (MPICH, OpenFOAM),
 * "n01 2: " (PALS), "[rank2]: " (PyTorch) or "rank=2 L07: " (GPAW), and return the rank. -1 if it
 * has no label. */
int32_t log_take_label(char **line);

enum { MOST_WAITING_LABELS = 64 };

/* Some programs write a label and its text apart, so that another rank's line gets in between.
 * These are the labels whose text is still to come. A zeroed struct has none. */
struct labels {
    int32_t waiting[MOST_WAITING_LABELS];
    size_t count;
};

struct log_line {
    char *text;
    int32_t rank;    /* or -1 */
    bool from_petsc; /* it began with "[2]PETSC ERROR: " */
};

/* LINE, the next of a log, without the launcher's label and the program's own. */
struct log_line log_unlabel(struct labels *labels, char *line);

/* Make the SIZE bytes of TEXT, which has a NUL after them, plain lines: no colours, no-break spaces
 * or control characters, and a new line for each bare CR. */
void log_make_plain(char *text, size_t size);
/* Take a terminal's colour codes out of TEXT, in place. */
void log_drop_colours(char *text);
/* Turn the no-break spaces that mail and web pages put in TEXT into blanks, in place. */
void log_plain_spaces(char *text);

#endif
