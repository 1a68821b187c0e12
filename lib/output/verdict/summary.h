/* summary.h: summary.json, which holds a run's verdict for scripts and for later readers. */
#ifndef RANKWISE_OUTPUT_VERDICT_SUMMARY_H
#define RANKWISE_OUTPUT_VERDICT_SUMMARY_H

#include "analysis/verdict/verdict.h"

/* VERDICT has been worded. */
json_t *verdict_json(const struct verdict *verdict);

int summary_write(const char *folder, const json_t *summary, struct error *err);
/* NULL if FOLDER has no verdict on a run that can be read. */
json_t *summary_read(const char *folder);

enum outcome summary_outcome(const json_t *summary);
/* The run had ended, and every rank's profile was read, so a new verdict would hardly differ. */
bool summary_is_complete(const json_t *summary);
/* STORED was made from ranks' profiles that VERDICT lacks, as after a file was cut or lost. */
bool summary_is_better(const json_t *stored, const struct verdict *verdict);

#endif
