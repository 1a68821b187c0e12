/* json.h: JSON from numbers and text that Jansson would refuse, and printing. */
#ifndef RANKWISE_COMMON_JSON_H
#define RANKWISE_COMMON_JSON_H

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A number; NaN and the infinities become the strings "nan", "inf" and "-inf". */
json_t *json_figure(double value);

/* A string, or null for NULL. Each byte that is no part of a UTF-8 character becomes '?'. */
json_t *json_text(const char *text);

/* Arrays. */
json_t *json_integers(const int32_t *values, int count);
json_t *json_figures(const double *values, int count);
json_t *json_texts(char *const *texts, size_t count);

/* Give OBJECT the member NAME, which need not be UTF-8. If it has one, this is "NAME (2)". */
void json_add_named(json_t *object, const char *name, json_t *value);

/* Print VALUE, indented and with a final newline, and release it. */
void json_print(FILE *out, json_t *value);

#endif
