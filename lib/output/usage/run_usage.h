/* run_usage.h: what collect-job notes of a run for list-jobs, and advises on the job's request. */
#ifndef RANKWISE_OUTPUT_USAGE_RUN_USAGE_H
#define RANKWISE_OUTPUT_USAGE_RUN_USAGE_H

#include "analysis/verdict/verdict.h"

/* Save it in the run's folder, and in RANKWISE_SITE_DIR if that is set. SUMMARY is VERDICT's. */
int run_usage_save(const struct verdict *verdict, const json_t *summary, struct error *err);

/* If the job of the saved run in FOLDER has gone well on far less than it asked for: the #SBATCH
 * lines to change, in a sentence, for the caller to free. Otherwise NULL. */
char *run_usage_advise(const char *folder);

#endif
