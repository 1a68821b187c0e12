/* collect.h: judging a run or all the steps of a job, saving the files, and printing. */
#ifndef RANKWISE_OUTPUT_COLLECT_COLLECT_H
#define RANKWISE_OUTPUT_COLLECT_COLLECT_H

#include <stdbool.h>
#include <stddef.h>

struct error;
struct found_runs;

enum collect_format { COLLECT_TEXT, COLLECT_JSON, COLLECT_QUIET };

struct collect_options {
    enum collect_format format; /* of what goes to stdout */
    int launcher_status;        /* or -1 */
    char **binaries;            /* as for symbols_offer */
    size_t binary_count;
};

/* Each prints the verdict even if it then fails for want of room or permission to save it. */
int collect_run(const char *folder, const struct collect_options *options, struct error *err);
/* Leads with the first of STEPS that went wrong, else one that still runs, else the last. */
int collect_job(const struct found_runs *steps, const struct collect_options *options,
                struct error *err);

/* A case of run-job's that has `steps`. Its verdict is that of the step that went wrong. */
bool collect_has_steps(const char *folder);
int collect_steps(const char *folder, const struct collect_options *options, struct error *err);

/* The verdict on JOB, which has no run in OUT. */
void collect_unstarted_job(const char *job, const char *out, const struct collect_options *options);

#endif
