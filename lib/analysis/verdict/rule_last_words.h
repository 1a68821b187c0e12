/* rule_last_words.h: what the rule on a rank's last words hands to its wording. */
#ifndef RANKWISE_ANALYSIS_VERDICT_RULE_LAST_WORDS_H
#define RANKWISE_ANALYSIS_VERDICT_RULE_LAST_WORDS_H

#include "analysis/verdict/verdict.h"

enum bearing {
    BEARS_NOT,     /* they are only the last thing that it printed */
    BEARS_PERHAPS, /* they read like an error, but the rank went on */
    BEARS_BEFORE,  /* they read like an error, and came just before a crash */
    BEARS_CAUSE,
};

struct heard {
    struct last_words own; /* unless they are the log's */
    const struct last_words *words;
    enum bearing bearing;
    const struct ending *speaker;    /* NULL if they are from the log */
    const struct printed_line *line; /* or NULL */
    double age_s;                    /* when the first rank ended */
    bool is_boxed;
    struct frame stated; /* the place that they name */
};

#endif
