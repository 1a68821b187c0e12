/* evidence.h: all that a run's folder holds about how it ended. Private to this module. */
#ifndef RANKWISE_ANALYSIS_VERDICT_EVIDENCE_H
#define RANKWISE_ANALYSIS_VERDICT_EVIDENCE_H

#include "analysis/verdict/endings.h"
#include "analysis/verdict/job_log.h"
#include "analysis/verdict/verdict.h"

struct evidence {
    struct endings endings;
    struct backtraces backtraces;
    struct waits *waits;
    struct rankset missing;           /* ranks with no profile; borrowed */
    struct rankset debugged, checked; /* ranks with a log of gdb, and of memcheck */
    struct job_log log;
    int launcher_status; /* or -1 */
    bool is_live;        /* its nodes send heartbeats */
    bool is_waiting;     /* run-job has submitted or started it, and no rank has been heard from */
};

/* Read VERDICT's folder. This sets its ranks, its profile and the name of its log. */
void evidence_gather(struct evidence *evidence, struct verdict *verdict, int launcher_status);
void evidence_clear(struct evidence *evidence);

/* What a rank did that ended it, if that was not to obey an order to stop. */
enum fault { FAULT_NONE, FAULT_CRASH, FAULT_KILLED, FAULT_EXIT, FAULT_NO_FINALIZE };
enum fault fault_of(const struct ending *ending);

/* Set VERDICT's outcome, its sentence and its sets of ranks. */
void blame(struct verdict *verdict, const struct evidence *evidence);

/* Sentences for a verdict whose outcome and ranks are set. The caller frees each. */
char *fault_sentence(const struct verdict *verdict, const struct evidence *evidence,
                     const struct ending *first);
char *vanished_sentence(const struct verdict *verdict, const struct evidence *evidence);
char *blameless_sentence(const struct verdict *verdict, const struct evidence *evidence);
/* What goes above ENDING's stack. */
char *ending_heading(const struct ending *ending, bool is_live);

void list_tool_logs(struct evidence *evidence, const char *folder);
/* Give ranks that have no stack of their own the one that gdb saw. */
void borrow_gdb_stacks(struct verdict *verdict, struct evidence *evidence);
void add_values(struct verdict *verdict, const struct evidence *evidence);
/* An error fails a run that was otherwise well. */
void add_memcheck_errors(struct verdict *verdict, const struct evidence *evidence);

/* Add findings on what to try next, and notes on what is missing. */
void advise(struct verdict *verdict, const struct evidence *evidence);

/* Count RANK in the group of STACK, which is copied. */
struct stack_group *verdict_add_stack(struct verdict *verdict, int32_t rank, enum stack_role role,
                                      const struct stack *stack);
/* Each takes TEXT. */
void verdict_add_finding(struct verdict *verdict, const char *kind, char *text);
void verdict_add_note(struct verdict *verdict, char *text);

#endif
