/* plot.h: the field as a plotfile. */
#ifndef RANKWISE_SOLVER_PLOT_H
#define RANKWISE_SOLVER_PLOT_H

#include "solver/field.h"
#include "solver/settings.h"

/* Collective. Each rank writes the parts of boxes that it owns. */
int plot_write(const struct field *field, const struct settings *settings, struct moment moment,
               const char *path, struct error *err);

#endif
