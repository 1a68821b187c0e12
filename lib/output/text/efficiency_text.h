/* efficiency_text.h: a run's efficiency for people, in text and in the report. */
#ifndef RANKWISE_OUTPUT_TEXT_EFFICIENCY_TEXT_H
#define RANKWISE_OUTPUT_TEXT_EFFICIENCY_TEXT_H

#include "analysis/profile/efficiency.h"
#include "common/text.h"

/* Whether it has a line. One that is not known has none, and nor has one rank's load balance. */
bool factor_is_shown(const struct efficiency *efficiency, enum factor factor, int32_t ranks);
/* "12.5 core-hours lost: ...", or "" for next to nothing. For the caller to free. */
char *factor_loss_text(const struct efficiency *efficiency, enum factor factor);
/* A sentence on what is not known, or only estimated, for the caller to free; or NULL. */
char *efficiency_caveat(const struct efficiency *efficiency);

void efficiency_print(FILE *out, const struct efficiency *efficiency, int32_t ranks);

#endif
