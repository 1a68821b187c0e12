/* settings_parts.h: what the files that read settings share. */
#ifndef RANKWISE_SOLVER_SETTINGS_PARTS_H
#define RANKWISE_SOLVER_SETTINGS_PARTS_H

#include "common/config/config.h"
#include "common/error.h"
#include "solver/settings.h"

/* Find the file to start from, if any, and take the problem that it describes. */
int settings_read_source(struct settings *settings, const struct config *keys, struct error *err);
int settings_read_problem(struct settings *settings, const struct config *keys, struct error *err);

/* KEY holds one value for all axes, or one for each. A missing key leaves VALUES alone. */
int settings_integers(const struct config *keys, const char *key, int dim, int64_t values[3],
                      struct error *err);
int settings_numbers(const struct config *keys, const char *key, int dim, double values[3],
                     struct error *err);
int settings_choices(const struct config *keys, const char *key, int dim,
                     const char *const *choices, int values[3], struct error *err);
int settings_path(const struct config *keys, const char *key, char path[PATH_MAX],
                  struct error *err);

#endif
