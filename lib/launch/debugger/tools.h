/* tools.h: what the files that start each tool share. */
#ifndef RANKWISE_LAUNCH_DEBUGGER_TOOLS_H
#define RANKWISE_LAUNCH_DEBUGGER_TOOLS_H

#include "launch/debugger/debugger.h"

/* Each adds its options and the program to COMMAND, and sets up this process. LOG is open. */
void gdb_enter(struct words *command, const struct debugger_session *session, int log);
void gdbserver_enter(struct words *command, const struct debugger_session *session, int log);
void sanitizer_enter(struct words *command, const struct debugger_session *session,
                     const char *log_path);

bool is_cuda_gdb(const struct debugger_plan *plan);
bool is_cudas_tool(const struct debugger_plan *plan); /* that, or compute-sanitizer */
void cuda_set_environment(const struct debugger_plan *plan);
/* What cuda-gdb must be told after common.gdb, for the caller to free; or NULL. */
char *cuda_gdb_script(const struct debugger_plan *plan, bool attended);

/* What follows "#!" in PROGRAM, for the caller to free. NULL if it is no script. */
char *script_interpreter(const char *program);

/* Set aside, for debuggee_restore, what is the program's and not the debugger's. */
void debuggee_set_aside(const struct debugger_session *session);

#endif
