/* files.h: every file that Rankwise puts in a run's folder. Other code names one only through these
 * macros, and each has a row in files.c, from which runs are recognised, attempts are set aside and
 * the table in share/doc/reference/run-folder.md is checked. */
#ifndef RANKWISE_RUNDIR_FOLDER_FILES_H
#define RANKWISE_RUNDIR_FOLDER_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* Endings, after a node's name or a rank's number. */
#define RUNFILE_PROFILE ".prof"
#define RUNFILE_STDOUT ".stdout"
#define RUNFILE_STDERR ".stderr"
#define RUNFILE_GDB_LOG ".gdb.log"
#define RUNFILE_GDBSERVER_LOG ".gdbserver.log"
#define RUNFILE_DBX_LOG ".dbx.log"
#define RUNFILE_MEMCHECK_LOG ".memcheck.log"
#define RUNFILE_SANITIZER_LOG ".compute-sanitizer.log"
#define RUNFILE_CALLGRIND_LOG ".callgrind.log"

/* Beginnings, before a number. */
#define RUNFILE_BACKTRACE "Backtrace."
#define RUNFILE_CALLGRIND "callgrind.out."
#define RUNFILE_ATTEMPT "attempt-"

#define RUNFILE_ORIGIN "origin.txt"
#define RUNFILE_SHARED ".shared"
#define RUNFILE_LIVE ".live"
#define RUNFILE_CRASHED ".crashed"
#define RUNFILE_SCRIPTS "scripts.json"
#define RUNFILE_OUTPUT "output.log"
#define RUNFILE_EXIT_STATUS "exit-status"

#define RUNFILE_SYMBOLS "symbols.txt"
#define RUNFILE_SUMMARY "summary.json"
#define RUNFILE_REPORT "report.html"
#define RUNFILE_USAGE "usage.txt"

#define RUNFILE_CONFIG "config.yaml"
#define RUNFILE_SCRIPT "job.sh"
#define RUNFILE_LOG "job.log"
#define RUNFILE_STATUS "status.json"
#define RUNFILE_BUILD "build-id"
#define RUNFILE_INPUTS "inputs.txt"
#define RUNFILE_SUBMISSIONS "slurm-jobs.txt"
#define RUNFILE_WORK "work"
#define RUNFILE_RESULTS "results.json"
#define RUNFILE_STEP "step-" /* before the name of one of a case's steps */
#define RUNFILE_COPY ".copy"
#define RUNFILE_FOOTPRINT "step.txt"

/* In a sweep's folder. */
#define RUNFILE_SWEEP "sweep.json"
#define RUNFILE_CASES "cases.csv"
#define RUNFILE_SLURM_LOGS "slurm"
#define RUNFILE_EARLIER "earlier"
#define RUNFILE_SHARED_STEPS "shared"

/* Beside the runs' folders. */
#define OUT_DEFAULT "out"
#define OUT_MOVED "rankwise-out" /* in place of OUT_DEFAULT, where the program needs that name */
#define OUT_LATEST "latest"

enum run_file_trait {
    RUN_FILE_OF_ATTEMPT = 1 << 0, /* it is set aside when the job starts again */
    RUN_FILE_PRIVATE = 1 << 1,    /* it can hold the user's output, arguments or environment */
    RUN_FILE_MARKS_RUN = 1 << 2,  /* a folder that has one is a run's */
};

struct run_file {
    const char *pattern; /* `#` stands for a number, and a first or last `*` for any text */
    const char *writer;
    unsigned traits;
};

extern const struct run_file run_files[];
extern const size_t run_file_count;

/* The row that NAME matches, or NULL if the file is not one of ours. Signal-safe. */
const struct run_file *run_file_find(const char *name);
/* Is NAME one of ours, with that trait? Signal-safe. */
bool run_file_is(const char *name, enum run_file_trait trait);

#endif
