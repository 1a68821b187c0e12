/* take.h: finding a result's value in what a case has left. */
#ifndef RANKWISE_JOBS_RESULTS_TAKE_H
#define RANKWISE_JOBS_RESULTS_TAKE_H

#include <stdbool.h>

struct error;
struct job;
struct result_rule;

struct result_value {
    double number; /* may be NaN or infinite */
    char *text;    /* for a rule that takes text; the caller frees it */
};

/* FOLDER is the case's. On failure ERR says why the value is missing. */
int result_take(const struct result_rule *rule, const struct job *job, const char *folder,
                struct result_value *value, struct error *err);

/* TEXT as a number, with Fortran's exponents, NaN and the infinities, and perhaps a full stop or a
 * comma after it. */
bool result_parse_number(const char *text, double *number);

#endif
