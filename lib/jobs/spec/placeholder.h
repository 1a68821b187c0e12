/* placeholder.h: {name} in a job's values. Braces round any other word, or after a $, are text. */
#ifndef RANKWISE_JOBS_SPEC_PLACEHOLDER_H
#define RANKWISE_JOBS_SPEC_PLACEHOLDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>

struct config;
struct error;

/* The first "{name}" at or after FROM in TEXT, or NULL. *LENGTH counts the braces too. */
const char *placeholder_next(const char *text, const char *from, size_t *length);

/* Replace each {key} of the map VALUES throughout CONFIG. A list becomes its items with blanks
 * between, unless the placeholder is all there is. */
int placeholders_fill(struct config *config, const struct config *values, struct error *err);

/* Put every name that CONFIG has between braces in the map NAMES, with its place. */
void placeholders_collect(const struct config *config, struct config *names);

/* The same two for the TEXT of a FILE. A value is written as it is, and is not searched in turn. */
void placeholders_collect_text(const char *text, const char *file, struct config *names);
void placeholders_write_text(FILE *out, const char *text, const struct config *values);

/* A scalar's text, or a list's items with SEPARATOR between. The caller frees it. */
char *placeholder_text(const struct config *value, const char *separator);

#endif
