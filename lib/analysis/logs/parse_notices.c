/* What launchers, MPI and shells say about processes that ended. Slurm's words are its module's. */
#include "analysis/logs/trace.h"

#include "common/memory.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <ctype.h>
#include <signal.h>
#include <stdlib.h>

enum { MOST_DEATHS = 1 << 17 };

/* What follows WORDS in LINE, or NULL. */
static const char *after(const char *line, const char *words)
{
    const char *at = strstr(line, words);
    return at ? at + strlen(words) : NULL;
}

static int32_t rank_after(const char *line, const char *words)
{
    const char *at = after(line, words);
    return at ? log_rank(at + strspn(at, " ")) : -1;
}

static int number_at(const char *text)
{
    return text ? (int)strtol(text, NULL, 10) : 0;
}

static char *word_at(const char *text)
{
    return text ? xstrndup(text, strcspn(text, " :,]")) : NULL;
}

/* HOST, which may be NULL, is taken. A shell gives 128 plus the signal as the status. */
static struct death *add_death(struct trace_reader *reader, enum death_kind kind, int value,
                               struct rank_range ranks, char *host)
{
    struct backtraces *all = reader->all;
    static struct death spare;
    if (all->death_count == MOST_DEATHS) {
        all->is_full = true;
        free(host);
        free(spare.call);
        spare = (struct death){0};
        return &spare;
    }
    bool is_signal = kind == DEATH_EXIT && value > 128 && value <= 128 + SIGTERM;
    struct death *death = APPEND(all->deaths, all->death_count);
    *death = (struct death){.kind = is_signal ? DEATH_SIGNAL : kind,
                            .value = is_signal ? value - 128 : value,
                            .ranks = ranks,
                            .host = host,
                            .position = all->position};
    return death;
}

static struct death *add_one(struct trace_reader *reader, enum death_kind kind, int value,
                             int32_t rank, char *host)
{
    return add_death(reader, kind, value, (struct rank_range){rank, rank}, host);
}

/* The last notice, if it is of that KIND and so near that this line can be part of it. */
static struct death *recent(const struct trace_reader *reader, enum death_kind kind)
{
    const struct backtraces *all = reader->all;
    struct death *last = all->death_count ? &all->deaths[all->death_count - 1] : NULL;
    return last && last->kind == kind && all->position - last->position <= 4 ? last : NULL;
}

static void note_stop(struct backtraces *all, enum slurm_stop stop)
{
    all->stop = stop ? stop : all->stop;
    if (stop && !all->stop_position)
        all->stop_position = all->position;
}

static bool parse_scheduler(struct trace_reader *reader, const char *line)
{
    struct backtraces *all = reader->all;
    struct slurm_task_end end;
    if (slurm_line_task_end(line, &end)) {
        enum death_kind kind = end.signal ? DEATH_SIGNAL : DEATH_EXIT;
        for (size_t i = 0; i < end.tasks.range_count; i++)
            add_death(reader, end.is_out_of_memory ? DEATH_MEMORY : kind,
                      end.signal ? end.signal : end.status, end.tasks.ranges[i], xstrdup(end.host));
        rankset_clear(&end.tasks);
    } else if (slurm_line_is_out_of_memory(line) || strstr(line, "TERM_MEMLIMIT: ") ||
               strstr(line, "PBS: job killed: mem") || strstr(line, "PBS: job killed: vmem")) {
        add_one(reader, DEATH_MEMORY, SIGKILL, -1, NULL);
    } else if (strstr(line, "PBS: job killed: walltime") || strstr(line, "TERM_RUNLIMIT: ")) {
        note_stop(all, SLURM_TIME_LIMIT);
    } else if (slurm_line_stop(line)) {
        note_stop(all, slurm_line_stop(line));
    } else if (slurm_line_ends_step(line)) {
        add_one(reader, DEATH_SIGNAL, SIGTERM, -1, NULL);
    } else {
        return false;
    }
    return true;
}

/* The rank that it gives for an abort is the one in the communicator. */
static bool parse_open_mpi(struct trace_reader *reader, const char *line, int32_t label)
{
    const char *at;
    struct death *death;
    if ((at = after(line, " noticed that process rank "))) {
        add_one(reader, DEATH_SIGNAL, number_at(after(at, " exited on signal ")), log_rank(at),
                word_at(after(at, " on node ")));
    } else if (text_starts_with(line, "Process name: [") && (at = strrchr(line, ','))) {
        add_one(reader, DEATH_EXIT, 1, log_rank(at + 1), NULL);
    } else if (text_starts_with(line, "Exit code: ") && (death = recent(reader, DEATH_EXIT))) {
        struct rank_range ranks = death->ranks;
        free(death->host);
        reader->all->death_count--;
        add_death(reader, DEATH_EXIT, number_at(after(line, ":")), ranks, NULL);
    } else if ((at = after(line, " has exited due to process rank "))) {
        add_one(reader, DEATH_EXIT, 0, log_rank(at), NULL);
    } else if ((at = after(line, "MPI_ABORT was invoked on rank "))) {
        bool is_world = strstr(at, "MPI_COMM_WORLD");
        add_one(reader, DEATH_ABORT, 0, is_world ? log_rank(at) : label, NULL);
    } else if (((at = after(line, "with errorcode ")) || (at = after(line, "Errorcode: "))) &&
               (death = recent(reader, DEATH_ABORT))) {
        death->value = number_at(at);
    } else if ((at = after(line, "*** An error occurred in "))) {
        add_one(reader, DEATH_MPI_ERROR, 0, label, NULL)->call = word_at(at);
    } else if ((at = after(line, "*** reported by process [")) &&
               (death = recent(reader, DEATH_MPI_ERROR))) {
        death->ranks.first = death->ranks.last = rank_after(at, ",");
    } else {
        return false;
    }
    return true;
}

static int32_t mpich_rank(const char *line, int32_t label)
{
    static const char *const marks[] = {"MPICH ERROR [Rank ", ") on node ", "[cli_", "PE "};
    for (size_t i = 0; i < COUNT_OF(marks) && label < 0; i++)
        label = rank_after(line, marks[i]);
    return label < 0 && text_starts_with(line, "Rank ") ? rank_after(line, "Rank ") : label;
}

/* Cray's says each thing twice, the second time with no rank. */
static bool parse_mpich(struct trace_reader *reader, const char *line, int32_t label)
{
    const char *at;
    if ((at = after(line, "application called MPI_Abort("))) {
        int32_t rank = mpich_rank(line, label);
        if (rank < 0 && text_starts_with(at, "MPI_COMM_WORLD"))
            rank = rank_after(at, "- process ");
        add_one(reader, DEATH_ABORT, number_at(after(at, ", ")), rank, NULL);
    } else if ((at = after(line, "Fatal error in ")) && strchr(at, ':') &&
               (text_starts_with(at, "PMPI_") || text_starts_with(at, "MPI_") ||
                text_starts_with(at, "internal_"))) {
        char *name = word_at(strchr(at, '_') + 1);
        add_one(reader, DEATH_MPI_ERROR, 0, mpich_rank(line, label), NULL)->call =
            xasprintf("MPI_%s", name);
        free(name);
    } else {
        return false;
    }
    return true;
}

/* A box of "=   RANK 3 PID 7 RUNNING AT n1" and "=   KILLED BY SIGNAL: 9" or "=   EXIT CODE: 11".
 * The latter is a signal's number if an EXIT STRING follows, and is for any of the node's ranks. */
static bool parse_hydra(struct trace_reader *reader, const char *line)
{
    const char *at;
    struct death *death = recent(reader, DEATH_EXIT);
    if (*line == '=' && (at = after(line, " RUNNING AT "))) {
        add_one(reader, DEATH_EXIT, 1, rank_after(line, " RANK "), word_at(at));
    } else if (death && *line == '=' && (at = after(line, " KILLED BY SIGNAL: "))) {
        death->kind = DEATH_SIGNAL;
        death->value = number_at(at);
    } else if (death && *line == '=' && (at = strstr(line, " EXIT ")) && (at = strchr(at, ':'))) {
        int value = number_at(at + 1), signal = value > 128 ? value - 128 : value;
        bool is_signal = value > 128 ? signal <= SIGTERM : signal == SIGKILL || signal == SIGSEGV;
        death->kind = is_signal ? DEATH_SIGNAL : DEATH_EXIT;
        death->value = is_signal ? signal : value;
        death->position = reader->all->position;
    } else if ((at = after(line, "TERMINATED WITH THE EXIT STRING: ")) &&
               (at = after(at, "(signal "))) {
        if (death && death->value == number_at(at) && death->value > SIGINT)
            death->kind = DEATH_SIGNAL;
    } else {
        return false;
    }
    return true;
}

/* PALS, ALPS, jsrun and MVAPICH's handler. */
static bool parse_others(struct trace_reader *reader, const char *line)
{
    const char *at = after(line, ": rank "), *how;
    bool is_pals = at && !memchr(line, ' ', at - strlen(": rank ") - line);
    if (is_pals && (how = after(at, " died from signal ")))
        add_one(reader, DEATH_SIGNAL, number_at(how), log_rank(at), word_at(line));
    else if (is_pals && (how = after(at, " exited with code ")) && number_at(how))
        add_one(reader, DEATH_EXIT, number_at(how), log_rank(at), word_at(line));
    else if (((at = after(line, " PE RANK ")) && (how = after(at, " exit signal "))) ||
             ((at = after(line, ":mpi_rank_")) &&
              (how = after(at, "][error_sighandler] Caught error: "))))
        add_one(reader, DEATH_SIGNAL, signal_described(how), log_rank(at), NULL);
    else if ((at = after(line, "(first noticed rank ")) && (how = after(at, " with signal ")))
        add_one(reader, DEATH_SIGNAL, number_at(how), log_rank(at), NULL);
    else
        return false;
    return true;
}

/* "job.sh: line 9:  4711 Segmentation fault      (core dumped) ./app", or the middle of it alone.
 */
static bool parse_shell(struct trace_reader *reader, const char *line, int32_t label)
{
    const char *at = after(line, ": line "), *text = line;
    if (at && isdigit((unsigned char)*at) && (at = strchr(at, ':')))
        text = at + 1 + strspn(at + 1, " 0123456789");
    int signal = signal_described(text);
    /* Scripts end their own helpers with these. */
    if (signal == SIGPIPE || (signal_is_sent(signal) && signal != SIGKILL))
        return false;
    if (signal && text == line && !text_ends_with(line, "(core dumped)") &&
        strcmp(line, strsignal(signal)) != 0)
        return false;
    if (signal)
        add_one(reader, DEATH_SIGNAL, signal, label, NULL);
    return signal;
}

bool parse_notice_line(struct trace_reader *reader, const char *line, int32_t rank)
{
    line += strspn(line, " ");
    return parse_scheduler(reader, line) || parse_open_mpi(reader, line, rank) ||
           parse_mpich(reader, line, rank) || parse_hydra(reader, line) ||
           parse_others(reader, line) || parse_shell(reader, line, rank);
}
