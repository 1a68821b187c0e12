/* regex_form.h: regular expressions, from the syntax of Python and Perl to POSIX's. */
#ifndef RANKWISE_COMMON_REGEX_FORM_H
#define RANKWISE_COMMON_REGEX_FORM_H

struct error;

enum { REGEX_MOST_GROUPS = 32, REGEX_NEEDLE_SIZE = 64 };

struct regex_form {
    char *posix;      /* for the caller to free, even on failure */
    int groups;       /* that capture */
    int outer_groups; /* of those, how many are not inside another */
    /* Their numbers for POSIX, where every group counts. Both count from 1. */
    int posix_group[REGEX_MOST_GROUPS + 1];
    int line_breaks;
    char needle[REGEX_NEEDLE_SIZE]; /* text that every match holds, or "" */
};

/* What POSIX cannot express, or would match differently, is refused. */
int regex_translate(const char *text, struct regex_form *result, struct error *err);

#endif
