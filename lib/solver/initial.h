/* initial.h: the field at the start of a run. */
#ifndef RANKWISE_SOLVER_INITIAL_H
#define RANKWISE_SOLVER_INITIAL_H

#include "solver/field.h"
#include "solver/settings.h"

/* Collective. */
int initial_fill(struct field *field, const struct initial *initial, struct error *err);

#endif
