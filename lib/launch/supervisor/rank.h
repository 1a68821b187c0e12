/* rank.h: the supervisor's state, which its files share. */
#ifndef RANKWISE_LAUNCH_SUPERVISOR_RANK_H
#define RANKWISE_LAUNCH_SUPERVISOR_RANK_H

#include "launch/debugger/console.h"
#include "launch/debugger/debugger.h"
#include "launch/signals/signals.h"
#include "launch/supervisor/recordings.h"
#include "launch/supervisor/supervisor.h"

#include <sys/resource.h>

enum { MOST_CALLERS = 16 };

/* A process that has connected to hand its segment over, or to be held. */
struct caller {
    int socket;
    bool held;
};

struct debugged {
    struct debugger_session session;
    struct console console;
    int events;
    bool is_parent; /* the child is a debugger, with the program behind it */
    bool asked, interrupted, has_status;
    int last_signal; /* that gdb has reported on */
    int status;      /* the program's, as from wait(2) */
};

struct rank {
    const struct supervision *how;
    struct agent_settings agent;
    struct run run; /* as the agent settled it */
    struct recordings recordings;
    struct rank_news news, news_sent;
    uint32_t released; /* the latest phase that the agent has let it go from */

    struct signals signals;
    sigset_t received; /* from outside the rank */
    pid_t launcher;

    int listener, agent_socket;
    double remind_at, give_up_at; /* while it is held */
    struct caller callers[MOST_CALLERS];
    size_t caller_count;
    pid_t agent_pid; /* if we started it */

    pid_t child;   /* the program, or its debugger; 0 once reaped */
    pid_t program; /* 0 until known, and once it has ended */
    int wait_status;
    struct rusage usage;
    struct debugged debugged;

    /* Set when the job is being ended over its head. */
    int end_signal, end_status;
    bool clears_up; /* whatever does not end by itself is killed */
    double signal_at, kill_at;
    double signalled_at; /* when end_signal was sent */
};

/* link.c: talking to the agent. Without one, the rank is held for nothing. */
void link_join(struct rank *rank);
/* Tell the agent what has changed. Returns when to call this again. */
double link_send_news(struct rank *rank);
void link_hear(struct rank *rank);

/* debugged.c: a rank under a debugger. */
void debugged_prepare(struct rank *rank);
_Noreturn void debugged_become(const struct rank *rank);
void debugged_hear(struct rank *rank);
/* Have the debugger log where the rank is, as soon as the program has started. */
void debugged_ask_report(struct rank *rank);
/* The debugger has exited. With DEBUGGED_ENDED, wait_status is now the program's. */
enum debugged_outcome { DEBUGGED_ENDED, DEBUGGED_DETACHED, DEBUGGED_FAILED };
enum debugged_outcome debugged_end(struct rank *rank);

/* ending.c */
/* The runtime says that the program is about to fail. Returns whether it is to be held. */
bool rank_note_failing(struct rank *rank);
void rank_note_end(struct rank *rank);
void rank_begin_ending(struct rank *rank, int signal, int status);
/* Take the signals that have come, and pass on those that the program has not had. */
void rank_hear_signals(struct rank *rank);
/* Send the signals that are due; returns when the next is. */
double rank_press_ending(struct rank *rank);
_Noreturn void rank_exit(const struct rank *rank);

#endif
