/* pattern.h: regular expressions as Python and Perl users write them, on top of POSIX's. */
#ifndef RANKWISE_JOBS_RESULTS_PATTERN_H
#define RANKWISE_JOBS_RESULTS_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

struct error;
struct pattern;

/* NULL, with the reason in ERR, for a bad one. The caller destroys the result. */
struct pattern *pattern_compile(const char *text, struct error *err);
void pattern_destroy(struct pattern *pattern); /* accepts NULL */

/* How many ( ) groups capture, less those inside another. What the first matches is the value. */
int pattern_groups(const struct pattern *pattern);

/* Gets a match's value, or all of the match if there is no group. Returns false to stop. */
typedef bool match_visitor(const char *value, size_t length, void *context);

/* Visit the matches in TEXT, which need not end in a NUL. A match lies within a line, unless the
 * pattern has \n in it. BACKWARDS, only the last match of each line is visited. Returns false if
 * the visitor did. */
bool pattern_search(const struct pattern *pattern, const char *text, size_t size, bool backwards,
                    match_visitor *visit, void *context);

#endif
