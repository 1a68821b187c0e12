/* expression.h: a regular expression that is compiled when a line first could match it. A catalogue
 * has hundreds, of which a log needs a few. */
#ifndef RANKWISE_ANALYSIS_LOGS_EXPRESSION_H
#define RANKWISE_ANALYSIS_LOGS_EXPRESSION_H

#include <regex.h>
#include <stdbool.h>

struct error;
struct expression;

enum { EXPRESSION_GROUPS = 10 };

struct expression_match {
    const char *line; /* borrowed */
    regmatch_t groups[EXPRESSION_GROUPS];
};

/* NULL, with the reason in ERR, for a bad one. Some faults only show in expression_compile. */
struct expression *expression_create(const char *text, struct error *err);
int expression_compile(struct expression *expression, struct error *err);
void expression_destroy(struct expression *expression); /* accepts NULL */

int expression_groups(const struct expression *expression);
/* Text that every line that matches holds; it may be empty. */
const char *expression_needle(const struct expression *expression);

/* A NULL EXPRESSION matches nothing. MATCH may be NULL. */
bool expression_matches(struct expression *expression, const char *line,
                        struct expression_match *match);
/* FORMAT with the groups in place of $0 to $9, trimmed, for the caller to free. NULL if FORMAT is
 * NULL or nothing is left. */
char *expression_fill(const struct expression_match *match, const char *format);

#endif
