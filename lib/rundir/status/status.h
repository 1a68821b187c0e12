/* status.h: what a job writes down about itself, so that nothing depends on Slurm's memory. */
#ifndef RANKWISE_RUNDIR_STATUS_STATUS_H
#define RANKWISE_RUNDIR_STATUS_STATUS_H

#include "rundir/folder/files.h"

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

struct error;
struct output;
struct words;

enum job_state { JOB_PENDING, JOB_RUNNING, JOB_UNFINISHED, JOB_OK, JOB_FAILED, JOB_KILLED };
extern const char *const JOB_STATE_NAMES[]; /* NULL-terminated */

struct job_status {
    char name[80]; /* the job's, as in a folder's name */
    enum job_state state;
    int exit_status;
    int attempts;
    char slurm_job[48]; /* "12", "12_3", or "" */
    int64_t created_unix_ms;
    int64_t ended_unix_ms; /* or 0 */
    double elapsed_s;      /* of all attempts */
    char cause[600];       /* of a failure that the launch knows nothing of, as in `setup`; or "" */
};

/* False, with STATUS zeroed and so pending, if FOLDER has none that can be read. */
bool record_read_status(const char *folder, struct job_status *status);
int record_write_status(const char *folder, const struct job_status *status, struct error *err);
char *record_status_text(const struct job_status *status); /* the file's bytes; caller frees */

char *record_build_id(const char *program); /* in hex, or NULL; caller frees */
int record_write_build(const char *folder, const char *program, struct error *err);
char *record_read_build(const char *folder); /* the id, or NULL; caller frees */

/* What was submitted for FOLDER: lines of "JOB CASE", where CASE is "." for all there is. */
int record_add_submissions(const char *folder, const struct words *lines, struct error *err);
void record_read_submissions(const char *folder, struct words *lines);

/* {"name", "scaling": "strong" or "weak", "layout": [the NAMEs that choose ranks or threads],
 *  "command", "repeat", "results": [NAME], "cases": [{"folder", "ranks", "threads", "values":
 * {NAME: TEXT}}]}. Writing releases SWEEP. */
json_t *record_read_sweep(const char *folder, struct error *err);
int record_write_sweep(const char *folder, json_t *sweep, struct error *err);

/* Claim the run NAME in OUT until the descriptor is closed. -1 if another process has it. Where
 * the file system has no locks, the claim always succeeds. */
int record_claim(const char *out, const char *name);

char *record_read_file(const char *folder, const char *name, struct error *err); /* caller frees */
/* As output_open, for FOLDER/NAME, with the mode that access.h gives it. */
int record_open_file(struct output *output, const char *folder, const char *name,
                     struct error *err);
/* Write FOLDER/NAME whole, or leave it as it was. */
int record_write_file(const char *folder, const char *name, const char *text, struct error *err);

#endif
