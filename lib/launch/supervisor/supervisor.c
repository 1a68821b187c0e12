/* The supervisor's loop. */
#include "launch/supervisor/rank.h"

#include "common/sigsafe/clock.h"
#include "launch/supervisor/program.h"
#include "rundir/live/pace.h"
#include "rundir/records/handover.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_program(const struct rank *rank, bool debugged)
{
    program_prepare(rank->how, &rank->run);
    signals_restore(&rank->signals);
    if (debugged)
        debugged_become(rank);
    program_become(rank->how->program, rank->how->preload);
}

static void start_program(struct rank *rank, bool debugged)
{
    pid_t supervisor = getpid();
    if ((rank->child = fork()) < 0)
        err(EXIT_FAILURE, "cannot start %s", rank->how->program[0]);
    if (rank->child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != supervisor)
            _exit(EXIT_FAILURE);
        become_program(rank, debugged);
    }
    rank->program = rank->debugged.is_parent ? 0 : rank->child;
    recordings_stand_in_for(&rank->recordings, rank->child);
    signals_follow(&rank->signals, rank->child);
}

static int listen_for_runtime(void)
{
    char name[64];
    snprintf(name, sizeof name, "rankwise-rank-%d-%" PRIx64, getpid(), clock_ticks());
    setenv("RANKWISE_SUPERVISOR", name, 1);
    return handover_listen(name);
}

/* Returns false once the caller has been dealt with. */
static bool hear_caller(struct rank *rank, struct caller *caller)
{
    if (caller->held)
        return rank->released == PHASE_RUNNING && rank->agent_socket >= 0;
    char byte;
    int fd = handover_receive(caller->socket, &byte, sizeof byte);
    if (fd < 0)
        return errno == EAGAIN || (caller->held = rank_note_failing(rank));
    if (recordings_add(&rank->recordings, fd) < 0)
        warnx("rank %d is not recorded: %s", rank->news.rank,
              errno == EPROTO ? "it loaded the library of another release of Rankwise"
                              : strerror(errno));
    return false;
}

static void hear_callers(struct rank *rank)
{
    bool more = true;
    while (more) {
        int socket = rank->caller_count < MOST_CALLERS ? handover_accept(rank->listener) : -1;
        if ((more = socket >= 0))
            rank->callers[rank->caller_count++] = (struct caller){.socket = socket};
        for (size_t i = rank->caller_count; i-- > 0;) {
            if (!hear_caller(rank, &rank->callers[i])) {
                close(rank->callers[i].socket);
                rank->callers[i] = rank->callers[--rank->caller_count];
            }
        }
    }
}

/* Any other child is an orphan of the program's. */
static bool child_has_ended(struct rank *rank)
{
    for (pid_t pid; rank->child &&
                    (pid = wait4(-1, &rank->wait_status, WNOHANG | WUNTRACED, &rank->usage)) > 0;) {
        if (pid == rank->child && !WIFSTOPPED(rank->wait_status))
            return true;
        if (pid == rank->child)
            signals_stop_with_child(&rank->signals);
    }
    return false;
}

static void reap(struct rank *rank)
{
    if (!child_has_ended(rank))
        return;
    rank->child = 0;
    hear_callers(rank); /* A short program may be gone before its segment has been taken. */
    enum debugged_outcome outcome = rank->debugged.is_parent ? debugged_end(rank) : DEBUGGED_ENDED;
    if (outcome == DEBUGGED_FAILED) {
        start_program(rank, false);
    } else if (outcome == DEBUGGED_DETACHED) {
        rank->child = rank->program;
        raise(SIGCHLD); /* It may have ended already. */
    } else {
        if (rank->how->debugger)
            debugger_finish(&rank->debugged.session);
        signals_unfollow(&rank->signals);
        rank_note_end(rank);
    }
}

static void wait_for_events(const struct rank *rank, double deadline)
{
    const double DOUBT_S = 0.1;
    enum { FIXED = 5 };
    struct pollfd events[FIXED + MOST_CALLERS] = {
        {.fd = rank->signals.fd},
        {.fd = rank->agent_socket},
        {.fd = rank->caller_count < MOST_CALLERS ? rank->listener : -1},
        {.fd = rank->debugged.events},
        {.fd = rank->debugged.console.listener}};
    nfds_t count = FIXED;
    for (size_t i = 0; i < rank->caller_count; i++)
        if (!rank->callers[i].held)
            events[count++].fd = rank->callers[i].socket;
    for (nfds_t i = 0; i < count; i++)
        events[i].events = POLLIN;
    if (recordings_in_doubt(&rank->recordings))
        deadline = MIN(deadline, pace_now() + DOUBT_S);
    poll(events, count, pace_timeout_ms(deadline));
}

static bool may_exit(const struct rank *rank)
{
    return rank->news.phase == PHASE_ENDED &&
           (rank->released == PHASE_ENDED || rank->agent_socket < 0);
}

void supervise(const struct supervision *how)
{
    static struct rank rank = {.agent_socket = -1,
                               .debugged = {.events = -1, .console.listener = -1},
                               .signal_at = INFINITY,
                               .kill_at = INFINITY};
    rank.how = how;
    rank.agent = how->agent;
    rank.run = how->agent.run;
    rank.news.rank = how->agent.placement.rank;
    rank.news.attended = how->attended;
    rank.news.debugged = how->debugger;
    rank.news.owes_report = how->debugger && debugger_is_parent(how->debugger);
    rank.launcher = getppid();
    if (signals_open(&rank.signals) >= 0 &&
        recordings_begin(&rank.recordings, &how->agent.placement, how->program) == 0)
        link_join(&rank);
    if (rank.agent_socket < 0 || (rank.listener = listen_for_runtime()) < 0) {
        /* The program still runs, and the runtime then does its own saving. */
        if (errno != EFBIG || how->debugger)
            warn("rank %d runs with no supervisor%s", rank.news.rank,
                 how->debugger ? " or debugger" : "");
        unsetenv("RANKWISE_SUPERVISOR");
        become_program(&rank, false);
    }

    /* A program that gdb detaches from, or that a script leaves behind, then falls to us. */
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    debugged_prepare(&rank);
    start_program(&rank, how->debugger);
    for (double news_due = INFINITY; !may_exit(&rank);) {
        double ending_due = rank_press_ending(&rank);
        wait_for_events(&rank, MIN(MIN(ending_due, news_due), signals_due(&rank.signals)));
        debugged_hear(&rank);
        rank_hear_signals(&rank);
        if (rank.agent_socket >= 0)
            link_hear(&rank);
        hear_callers(&rank);
        reap(&rank);
        if (rank.debugged.asked)
            debugged_ask_report(&rank);
        news_due = link_send_news(&rank);
        if (rank.agent_socket < 0)
            hear_callers(&rank); /* to let a failing one go */
    }
    signals_close(&rank.signals);
    rank_exit(&rank);
}
