/* json.h: the two things that Jansson refuses, decided once, and printing. */
#ifndef RANKWISE_BASE_JSON_H
#define RANKWISE_BASE_JSON_H

#include <jansson.h>
#include <stdio.h>

/* A number; NaN and the infinities become the strings "nan", "inf" and "-inf". */
json_t *json_figure(double value);

/* A string, or null for NULL. Outside valid UTF-8, each byte above 127 becomes '?'. */
json_t *json_text(const char *text);

/* Print VALUE, indented and with a final newline, and release it. */
void json_print(FILE *out, json_t *value);

#endif
