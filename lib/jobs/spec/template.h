/* template.h: input files with {name} in them, which are filled in for each case. */
#ifndef RANKWISE_JOBS_SPEC_TEMPLATE_H
#define RANKWISE_JOBS_SPEC_TEMPLATE_H

struct config;
struct error;
struct job;

/* Put the names between braces in JOB's templates in the map NAMES. One that cannot be read has
 * none. A process reads each file once. */
void templates_collect_names(const struct job *job, struct config *names);

/* Fill in JOB's templates, and write them below the working directory. */
int templates_write(const struct job *job, const char *run_folder, struct error *err);

#endif
