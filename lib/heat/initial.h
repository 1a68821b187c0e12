/* initial.h: the field at the start of a run. */
#ifndef RANKWISE_HEAT_INITIAL_H
#define RANKWISE_HEAT_INITIAL_H

#include "heat/field.h"
#include "heat/settings.h"

/* Collective. */
int initial_fill(struct field *field, const struct initial *initial, struct error *err);

#endif
