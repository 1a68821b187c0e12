/* header.h: the #SBATCH lines at the top of a batch script, and the options of an srun in it. */
#ifndef RANKWISE_LAUNCH_SLURM_HEADER_H
#define RANKWISE_LAUNCH_SLURM_HEADER_H

#include <stdbool.h>
#include <stdio.h>

struct config;
struct error;
struct words;

/* The variables by which a script learns of its job. */
#define SLURM_TASKS_VARIABLE "SLURM_NTASKS"
#define SLURM_CPUS_VARIABLE "SLURM_CPUS_PER_TASK"
#define SLURM_ARRAY_TASK_VARIABLE "SLURM_ARRAY_TASK_ID"
#define SLURM_SUBMIT_FOLDER_VARIABLE "SLURM_SUBMIT_DIR"

/* A line for each option. Such a line has no way to hold a line break, which shows as \n. */
void slurm_write_header(FILE *out, const struct words *options);

/* The options in SCRIPT, read as sbatch reads them: a map from each one's full name to its value,
 * or to "true" for a flag. FILE is the name that errors cite. The caller destroys the result. */
struct config *slurm_read_header(const char *script, const char *file, struct error *err);
bool slurm_is_header_line(const char *line);

bool slurm_is_launcher(const char *name);

struct srun_option {
    const char *name;  /* in full */
    const char *value; /* or NULL */
    int words;         /* that it takes up: 1 or 2; or 0 if it is not known */
};

/* The option of srun's that WORD begins. NEXT is the word after it, or NULL. */
struct srun_option slurm_read_srun_option(const char *word, const char *next);

#endif
