/* gdb_log.h: the stack, arguments and locals that debug-ranks has gdb write to RANK.gdb.log. */
#ifndef RANKWISE_ANALYSIS_LOGS_GDB_LOG_H
#define RANKWISE_ANALYSIS_LOGS_GDB_LOG_H

#include "analysis/stacks/stacks.h"

struct variable {
    char *name, *value;
    bool is_argument;
    size_t frame; /* an index into the stack */
};

struct gdb_report {
    struct stack stack;
    struct variable *variables; /* by frame */
    size_t variable_count;
    size_t python_from; /* if not 0, the frames from this one on are the Python stack */
};

/* The first report in TEXT, which is changed. It is empty if there is none. */
void gdb_report_parse(struct gdb_report *report, struct symbols *symbols, char *text);
void gdb_report_clear(struct gdb_report *report);

#endif
