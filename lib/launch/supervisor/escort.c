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

static int open_console(struct escort *escort, bool announce, struct error *err)
{
    struct debugger_session *session = &escort->session;
    bool terminal = session->plan->tool == TOOL_INTERACTIVE;
    if (console_open(&escort->console, terminal, session->folder, session->rank, err) < 0)
        return -1;
    session->console = escort->console.tool_end;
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

void escort_prepare(struct rank *rank)
{
    const struct supervision *how = rank->how;
    struct escort *escort = &rank->escort;
    escort->session = (struct debugger_session){.plan = how->debugger,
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
    if (how->attended && open_console(escort, !how->keeper.driven, &error) < 0)
        errx(EXIT_FAILURE, "%s", error.text);
    escort->events = ends[0];
    escort->session.events = ends[1];
    escort->is_parent = true;
}

void escort_become(const struct rank *rank)
{
    char **command = debugger_enter(&rank->escort.session);
    program_become(command, rank->escort.is_parent ? NULL : rank->how->preload);
}

static void note_trap(struct segment *segment, int signal)
{
    SEGMENT_RECORDS(segment, trapped)
    [0] = (struct trapped_record){.unix_ns = clock_ns(CLOCK_REALTIME), .signal = signal};
    if (!segment_count(segment, TABLE_trapped))
        SEGMENT_ADD(segment, trapped);
}

void escort_hear(struct rank *rank)
{
    struct escort *escort = &rank->escort;
    if (escort->console.listener >= 0)
        console_serve(&escort->console);
    int32_t event;
    while (escort->events >= 0 && read(escort->events, &event, sizeof event) == sizeof event) {
        int kind = event / EVENT_KIND, value = event % EVENT_KIND;
        if (kind == EVENT_STARTED) {
            rank->program = value;
            recordings_stand_in_for(&rank->recordings, value);
        } else if (kind == EVENT_TRAPPED) {
            note_trap(recordings_rank(&rank->recordings)->segment, value);
            escort->last_signal = value;
        } else if (kind == EVENT_REPORTED) {
            escort->last_signal = value;
            rank->news.owes_report &= !escort->interrupted;
        } else {
            escort->has_status = true;
            escort->status = kind == EVENT_EXITED ? W_EXITCODE(value, 0) : W_EXITCODE(0, value);
        }
    }
}

void escort_ask_report(struct rank *rank)
{
    const struct rank_record *record = &recordings_rank(&rank->recordings)->segment->rank;
    bool failing = rank->news.phase != PHASE_RUNNING;
    bool said_all = failing && (rank->how->attended ||
                                (record->state == RANK_SIGNALLED && rank->escort.last_signal));
    if (!rank->news.owes_report)
        return;
    if (said_all || (rank->how->attended && !rank->program)) {
        rank->news.owes_report = false;
    } else if (rank->program && !rank->escort.interrupted) {
        rank->escort.interrupted = true;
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
    int last = rank->escort.last_signal;
    if (record->state == RANK_EXITED)
        return W_EXITCODE(record->status, 0);
    if (record->state == RANK_SIGNALLED)
        return W_EXITCODE(0, record->status);
    if (last && last != DEBUGGER_INTERRUPT)
        return W_EXITCODE(0, last);
    rank->news.debugger_killed = true;
    return W_EXITCODE(0, SIGKILL);
}

enum escort_outcome escort_end(struct rank *rank)
{
    struct escort *escort = &rank->escort;
    escort_hear(rank);
    escort->is_parent = rank->news.owes_report = false;
    if (!rank->program && !rank->how->attended && !rank->end_signal && !rank->news.stop_signal) {
        char *log = debugger_log_path(&escort->session);
        warnx("the debugger could not start rank %d, which runs without it; see %s",
              rank->news.rank, log);
        free(log);
        return ESCORT_FAILED;
    }
    if (rank->program && is_our_child(rank->program))
        return ESCORT_DETACHED;
    rank->wait_status = escort->has_status ? escort->status : infer_status(rank);
    return ESCORT_ENDED;
}
