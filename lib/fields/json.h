/* json.h: the pieces of JSON that the plotfile commands share. */
#ifndef RANKWISE_FIELDS_JSON_H
#define RANKWISE_FIELDS_JSON_H

#include "base/json.h"

#include <stdint.h>

json_t *json_integers(const int32_t *values, int count);
json_t *json_figures(const double *values, int count);
json_t *json_texts(char *const *texts, size_t count);

/* Give OBJECT the member NAME, which need not be UTF-8. If it has one, this is "NAME (2)". */
void json_add_named(json_t *object, const char *name, json_t *value);

#endif
