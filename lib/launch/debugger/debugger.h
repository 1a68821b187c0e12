/* debugger.h: running a rank under gdb, dbx, gdbserver, Valgrind or compute-sanitizer. */
#ifndef RANKWISE_LAUNCH_DEBUGGER_DEBUGGER_H
#define RANKWISE_LAUNCH_DEBUGGER_DEBUGGER_H

#include "common/process.h"
#include "common/rankset.h"
#include "launch/debugger/control.h"

#include <argp.h>
#include <signal.h>

enum debugger_tool {
    TOOL_GDB,
    TOOL_MEMCHECK,
    TOOL_CALLGRIND,
    TOOL_SANITIZER, /* compute-sanitizer */
    TOOL_DBX,
    TOOL_INTERACTIVE, /* gdb, on a terminal */
    TOOL_GDBSERVER,
};

struct debugger_plan {
    struct rankset ranks;
    enum debugger_tool tool;
    const char *command; /* gdb, valgrind and so on, or the user's own */
    struct words tool_arguments;
    const char *only;    /* the zone or region that Callgrind is limited to */
    const char *connect; /* a run to join, in place of starting one */
    bool gpu_sync;       /* launches wait for their kernels */
    char *control_path;
    struct control control;
};

/* debug-ranks's own options, with a zeroed struct debugger_plan as the input. */
extern const struct argp debugger_argp;

/* Read the control file. Unless SKIP_CHECKS, also see that the tool exists and knows its commands.
 */
int debugger_prepare(struct debugger_plan *plan, bool skip_checks, struct error *err);

/* Add the NAME=VALUE variables with which a rank records its GPU. Fails in a build without CUDA. */
int gpu_recording_settings(struct words *settings, struct error *err);

/* Is it driven by a person? */
bool debugger_is_attended(const struct debugger_plan *plan);
/* Is the program its child, and not itself? */
bool debugger_is_parent(const struct debugger_plan *plan);

/* gdb and the program tell their supervisor of these through a pipe, as one int32_t each:
 * the kind times EVENT_KIND, plus the value. */
enum debugger_event {
    EVENT_STARTED = 1, /* the program's pid */
    EVENT_REPORTED,    /* the signal that it had stopped at, and now goes on with */
    EVENT_EXITED,
    EVENT_SIGNALLED,
    EVENT_TRAPPED, /* the fatal signal that it has just stopped at */
};
enum { EVENT_KIND = 1 << 24 };

/* Sent to the program, this makes gdb log where it is. The program never sees it. */
enum { DEBUGGER_INTERRUPT = 61 };

struct debugger_session {
    const struct debugger_plan *plan;
    const char *folder; /* the run's */
    int32_t rank;
    char *const *program;
    const char *preload; /* or NULL */
    int events;
    int console; /* the terminal or socket of an attended tool */
};

/* Where the tool writes about this rank. The caller frees it. */
char *debugger_log_path(const struct debugger_session *session);

/* In a child of the supervisor: set up this process for the tool, and give the command to become.
 */
char **debugger_enter(const struct debugger_session *session);

/* Tidy what the tool wrote, once it has ended. */
void debugger_finish(const struct debugger_session *session);

/* gdb starts the program as `debug-ranks DEBUGGEE_OPTION PROGRAM...`, which calls this to take back
 * the rank's own streams, signals and environment. Gives the preload, or NULL. */
#define DEBUGGEE_OPTION "--as-debuggee"
const char *debuggee_restore(void);

#endif
