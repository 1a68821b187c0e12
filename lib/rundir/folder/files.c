#include "rundir/folder/files.h"

#include <string.h>

enum { ATTEMPT = RUN_FILE_OF_ATTEMPT, PRIVATE = RUN_FILE_PRIVATE, MARK = RUN_FILE_MARKS_RUN };

const struct run_file run_files[] = {
    {"*" RUNFILE_PROFILE, "node agent", ATTEMPT | PRIVATE | MARK},
    {RUNFILE_ORIGIN, "node agent", ATTEMPT | MARK},
    {RUNFILE_SHARED, "node agent", 0},
    {RUNFILE_LIVE, "node agent", ATTEMPT | MARK},
    {RUNFILE_SCRIPTS, "node agent", ATTEMPT | PRIVATE},
    {RUNFILE_BACKTRACE "#", "runtime", ATTEMPT | PRIVATE | MARK},
    {RUNFILE_BACKTRACE "#.#", "runtime", ATTEMPT | PRIVATE | MARK},
    {RUNFILE_CRASHED, "runtime", ATTEMPT},
    {RUNFILE_OUTPUT, "profile-ranks", ATTEMPT | PRIVATE},
    {RUNFILE_OUTPUT ".#", "profile-ranks", ATTEMPT | PRIVATE},
    {RUNFILE_EXIT_STATUS, "profile-ranks", ATTEMPT | MARK},
    {"#" RUNFILE_STDOUT, "profile-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_STDERR, "profile-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_GDB_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_GDBSERVER_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_DBX_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_MEMCHECK_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_SANITIZER_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {"#" RUNFILE_CALLGRIND_LOG, "debug-ranks", ATTEMPT | PRIVATE},
    {RUNFILE_CALLGRIND "#", "debug-ranks", ATTEMPT | PRIVATE},
    {RUNFILE_CALLGRIND "#.#", "debug-ranks", ATTEMPT | PRIVATE},
    {RUNFILE_SYMBOLS, "collect-job", ATTEMPT | PRIVATE},
    {RUNFILE_SUMMARY, "collect-job", ATTEMPT | PRIVATE},
    {RUNFILE_REPORT, "collect-job", ATTEMPT | PRIVATE},
    {RUNFILE_USAGE, "collect-job", ATTEMPT | PRIVATE},
    {RUNFILE_CASES, "collect-job", PRIVATE},
    {RUNFILE_CONFIG, "run-job", ATTEMPT | PRIVATE},
    {RUNFILE_SCRIPT, "run-job", ATTEMPT | PRIVATE},
    {RUNFILE_BUILD, "run-job", ATTEMPT},
    {RUNFILE_LOG, "run-job", PRIVATE | MARK},
    {RUNFILE_STATUS, "run-job", MARK},
    {RUNFILE_INPUTS, "run-job", PRIVATE},
    {RUNFILE_SUBMISSIONS, "run-job", 0},
    {RUNFILE_RESULTS, "run-job", ATTEMPT | PRIVATE},
    {RUNFILE_STEP "*", "run-job", 0},
    {RUNFILE_COPY, "run-job", 0},
    {RUNFILE_FOOTPRINT, "run-job", PRIVATE},
    {RUNFILE_SHARED_STEPS, "run-job", 0},
    {RUNFILE_WORK, "run-job", 0},
    {RUNFILE_ATTEMPT "#", "run-job", 0},
    {RUNFILE_SWEEP, "run-job", PRIVATE | MARK},
    {RUNFILE_SLURM_LOGS, "run-job", PRIVATE},
    {RUNFILE_EARLIER, "run-job", 0},
};

const size_t run_file_count = sizeof run_files / sizeof *run_files;

static bool matches(const char *pattern, const char *name)
{
    if (*pattern == '*') {
        size_t ending = strlen(++pattern), length = strlen(name);
        return *name != '.' && length > ending && strcmp(name + length - ending, pattern) == 0;
    }
    for (; *pattern; pattern++) {
        if (*pattern == '*')
            return *name;
        size_t length = *pattern == '#' ? strspn(name, "0123456789") : *name == *pattern;
        /* We pad no number with zeros, whereas programs do: 000100.stdout is theirs. */
        if (!length || (length > 1 && *name == '0'))
            return false;
        name += length;
    }
    return !*name;
}

const struct run_file *run_file_find(const char *name)
{
    for (size_t i = 0; i < run_file_count; i++)
        if (matches(run_files[i].pattern, name))
            return &run_files[i];
    return NULL;
}

bool run_file_is(const char *name, enum run_file_trait trait)
{
    const struct run_file *file = run_file_find(name);
    return file && file->traits & trait;
}
