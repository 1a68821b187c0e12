/* findings_json.h: findings and efficiency, as summary.json holds them. */
#ifndef RANKWISE_OUTPUT_EXPORT_FINDINGS_JSON_H
#define RANKWISE_OUTPUT_EXPORT_FINDINGS_JSON_H

#include "analysis/profile/finding.h"

struct profile;

/* An array of {kind, text, ranks, where, stake_s}; the last two may be null. */
json_t *findings_to_json(const struct finding *findings, size_t count);

/* The object that merge-profiles gives as "efficiency". PROFILE may be NULL. */
json_t *efficiency_to_json(const struct profile *profile);

#endif
