/* backtraces.h: crash reports, read and resolved. They may be our Backtrace.RANK, AMReX's, or the
 * traces in a job's log, with what its launcher said of the ranks that ended. */
#ifndef RANKWISE_ANALYSIS_LOGS_BACKTRACES_H
#define RANKWISE_ANALYSIS_LOGS_BACKTRACES_H

#include "analysis/stacks/stacks.h"
#include "common/signal_name.h"
#include "launch/slurm/messages.h"

enum crash_kind {
    CRASH_SIGNAL,
    CRASH_ABORT,
    CRASH_ASSERTION,
    CRASH_EXCEPTION,
    CRASH_MPI_ABORT,
    CRASH_MPI_ERROR,
    CRASH_STOPPED,       /* asked from outside to end, which is no fault */
    CRASH_RUNTIME_ERROR, /* that a runtime or library reports, such as an index out of bounds */
};

struct backtrace {
    int32_t rank, ranks; /* -1 and 0 if unknown */
    int32_t thread, pid, signal;
    enum crash_kind kind;
    int64_t unix_ns;               /* 0 if unknown */
    char *cause;                   /* can follow "rank 2 crashed: "; NULL if unknown */
    char *message;                 /* of the assertion, exception or error; may be NULL */
    char *host, *zones, *mpi_call; /* each may be NULL */
    struct stack_group *group;
    uint64_t position; /* in the logs, in lines; 0 for a file of its own */
    int writer;        /* the same for traces of one format */
    bool is_outlived;  /* much ordinary output came after it, so it may have been caught */
};

/* A launcher's, MPI's or a shell's notice that some processes ended. */
struct death {
    enum death_kind { DEATH_SIGNAL, DEATH_EXIT, DEATH_ABORT, DEATH_MPI_ERROR, DEATH_MEMORY } kind;
    int value;               /* the signal, status or code */
    struct rank_range ranks; /* -1 to -1 if it names none */
    char *host, *call;       /* each may be NULL */
    uint64_t position;
};

/* It was of the process's own making. */
static inline bool death_is_fault(const struct death *death)
{
    return death->kind != DEATH_MEMORY &&
           (death->kind != DEATH_SIGNAL || !signal_is_sent(death->value));
}

/* Set the first four, and zero the rest. */
struct backtraces {
    struct symbols *symbols;
    const char *program; /* for traces that name none; may be NULL */
    bool trust_newer;    /* use a binary with no build-id even if it is newer than the trace */
    bool logs_only;      /* there is no recorded run, so keep all else that the logs tell */

    struct backtrace *items;
    size_t count;
    struct stack_groups groups;
    bool borrowed_lines; /* some lines are AMReX's own, which can be a statement late */
    bool cut_short;      /* a file ends before its last line */
    bool lacks_program;
    struct stated_cause *stated;
    size_t stated_count;
    bool is_full;      /* there were more traces or notices than are kept */
    bool is_scattered; /* no trace gives a cause, and their places suggest a stop from outside */

    struct death *deaths;
    size_t death_count;
    enum slurm_stop stop;
    uint64_t position, stop_position; /* the last line read, and the first that told of `stop` */
    size_t kept_frames;
    char *excerpt, *excerpt_path; /* with `logs_only`, the text that has the last words; or NULL */
    int excerpt_worth;
};

/* Add all the traces in the file at PATH, or on standard input for "-". There may be none. */
int backtraces_read(struct backtraces *all, const char *path, struct error *err);
/* The same for the SIZE bytes of TEXT, which is changed and needs room for one more. */
void backtraces_parse(struct backtraces *all, char *text, size_t size, const char *path);

/* Add FOLDER's Backtrace.* files; a bad one does not stop the rest. Its logs are read for causes
 * that the files lack, and WITH_LOGS for traces too if there are no such files. */
int backtraces_read_folder(struct backtraces *all, const char *folder, bool with_logs,
                           struct error *err);

/* After the last read: put items and groups in the order of failure, and make each group's
 * `origin` its first item. */
void backtraces_finish(struct backtraces *all);
void backtraces_clear(struct backtraces *all);

#endif
