/* pattern_translate.h: from the syntax of Python and Perl to POSIX's. Only pattern.c uses it. */
#ifndef RANKWISE_JOBS_RESULTS_PATTERN_TRANSLATE_H
#define RANKWISE_JOBS_RESULTS_PATTERN_TRANSLATE_H

struct error;

enum { MOST_GROUPS = 32, NEEDLE_SIZE = 64 };

struct translated {
    char *posix;     /* for the caller to free, even on failure */
    int groups;      /* that capture */
    int value_group; /* its number for POSIX, where every group counts; or 0 */
    int line_breaks;
    char needle[NEEDLE_SIZE]; /* text that every match holds, or "" */
};

/* What POSIX cannot express, or would match differently, is refused. */
int pattern_translate(const char *text, struct translated *result, struct error *err);

#endif
