/* A rank under a debugger: starting that, and following the program behind it. */
#include "launch/supervisor/rank.h"

#include "common/error.h"
#include "common/sigsafe/clock.h"
#include "common/text.h"
#include "launch/supervisor/program.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void announce_gdbserver(const struct debugger_session *session)
{
    char *self = realpath("/proc/self/exe", NULL), *text = NULL;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return;
    fprintf(out, "rank %d waits for a debugger. In gdb: target remote | ", session->rank);
    text_put_shell(out, self);
    fprintf(out, " --ranks %d --connect ", session->rank);
    text_put_shell(out, session->folder);
    fclose(out);
    fprintf(stderr, "rankwise: %s\n", text);
    free(text);
    free(self);
}

static int open_console(struct debugged *debugged, bool announce, struct error *err)
{
    struct debugger_session *session = &debugged->session;
    bool terminal = session->plan->tool == TOOL_INTERACTIVE;
    if (console_open(&debugged->console, terminal, session->folder, session->rank, err) < 0)
        return -1;
    session->console = debugged->console.tool_end;
    if (!terminal) {
        announce_gdbserver(session);
    } else if (announce && session->rank == rankset_next(&session->plan->ranks, -1)) {
        char *ranks = rankset_text(&session->plan->ranks, 0);
        fprintf(stderr,
                "rankwise: gdb is waiting. Join it with: debug-ranks --ranks %s --connect %s\n",
                ranks, session->folder);
        free(ranks);
    }
    return 0;
}

void debugged_prepare(struct rank *rank)
{
    const struct supervision *how = rank->how;
    struct debugged *debugged = &rank->debugged;
    debugged->session = (struct debugger_session){.plan = how->debugger,
                                                  .folder = rank->run.folder,
                                                  .rank = rank->news.rank,
                                                  .program = how->program,
                                                  .preload = how->preload};
    if (!how->debugger || !debugger_is_parent(how->debugger))
        return;
    struct error error;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        err(EXIT_FAILURE, "cannot start the debugger");
    if (how->attended && open_console(debugged, !how->agent.driven, &error) < 0)
        errx(EXIT_FAILURE, "%s", error.text);
    debugged->events = ends[0];
    debugged->session.events = ends[1];
    debugged->is_parent = true;
}

void debugged_become(const struct rank *rank)
{
    char **command = debugger_enter(&rank->debugged.session);
    program_become(command, rank->debugged.is_parent ? NULL : rank->how->preload);
}

static void note_trap(struct segment *segment, int signal)
{
    struct trapped_record *record = segment_count(segment, TABLE_trapped)
                                        ? SEGMENT_RECORDS(segment, trapped)
                                        : SEGMENT_ADD(segment, trapped);
    if (record)
        *record = (struct trapped_record){.unix_ns = clock_ns(CLOCK_REALTIME), .signal = signal};
}

void debugged_hear(struct rank *rank)
{
    struct debugged *debugged = &rank->debugged;
    if (debugged->console.listener >= 0)
        console_serve(&debugged->console);
    int32_t event;
    while (debugged->events >= 0 && read(debugged->events, &event, sizeof event) == sizeof event) {
        int kind = event / EVENT_KIND, value = event % EVENT_KIND;
        if (kind == EVENT_STARTED) {
            rank->program = value;
            signals_follow(&rank->signals, value);
            recordings_stand_in_for(&rank->recordings, value);
        } else if (kind == EVENT_TRAPPED) {
            note_trap(recordings_rank(&rank->recordings)->segment, value);
            debugged->last_signal = value;
        } else if (kind == EVENT_REPORTED) {
            debugged->last_signal = value;
            rank->news.owes_report &= !debugged->interrupted;
        } else {
            debugged->has_status = true;
            debugged->status = kind == EVENT_EXITED ? W_EXITCODE(value, 0) : W_EXITCODE(0, value);
        }
    }
}

void debugged_ask_report(struct rank *rank)
{
    const struct rank_record *record = &recordings_rank(&rank->recordings)->segment->rank;
    bool failing = rank->news.phase != PHASE_RUNNING;
    bool said_all = failing && (rank->how->attended ||
                                (record->state == RANK_SIGNALLED && rank->debugged.last_signal));
    if (!rank->news.owes_report)
        return;
    if (said_all || (rank->how->attended && !rank->program)) {
        rank->news.owes_report = false;
    } else if (rank->program && !rank->debugged.interrupted) {
        rank->debugged.interrupted = true;
        kill(rank->program, rank->how->attended ? SIGINT : DEBUGGER_INTERRUPT);
    }
}

static bool is_our_child(pid_t pid)
{
    siginfo_t info;
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
}

/* gdbserver does not tell us, and gdb loses track when a signal kills several threads at once. */
static int infer_status(struct rank *rank)
{
    const struct rank_record *record = &recordings_rank(&rank->recordings)->segment->rank;
    int last = rank->debugged.last_signal;
    if (record->state == RANK_EXITED)
        return W_EXITCODE(record->status, 0);
    if (record->state == RANK_SIGNALLED)
        return W_EXITCODE(0, record->status);
    if (last && last != DEBUGGER_INTERRUPT)
        return W_EXITCODE(0, last);
    rank->news.debugger_killed = true;
    return W_EXITCODE(0, SIGKILL);
}

enum debugged_outcome debugged_end(struct rank *rank)
{
    struct debugged *debugged = &rank->debugged;
    debugged_hear(rank);
    debugged->is_parent = rank->news.owes_report = false;
    if (!rank->program && !rank->how->attended && !rank->end_signal && !rank->news.stop_signal) {
        char *log = debugger_log_path(&debugged->session);
        warnx("the debugger could not start rank %d, which runs without it; see %s",
              rank->news.rank, log);
        free(log);
        return DEBUGGED_FAILED;
    }
    if (rank->program && is_our_child(rank->program))
        return DEBUGGED_DETACHED;
    rank->wait_status = debugged->has_status ? debugged->status : infer_status(rank);
    return DEBUGGED_ENDED;
}
