/* transcript.h: the end of a program's output, as lines that each know their rank and their sort.
 * Private to this module. */
#ifndef RANKWISE_ANALYSIS_LOGS_TRANSCRIPT_H
#define RANKWISE_ANALYSIS_LOGS_TRANSCRIPT_H

#include "analysis/logs/catalogue.h"
#include "analysis/logs/phrase.h"

#include <stdint.h>

struct said {
    const char *text; /* without its label, and trimmed */
    char *bare;       /* and without its box */
    size_t indent;
    int32_t rank; /* of its label, or -1 */
    enum tone tone;
    bool is_noise;
    const struct known_message *known; /* the first that matches, hints aside; or NULL */
};

struct transcript {
    char *text;
    struct said *lines;
    size_t count;
};

/* With a RANK of 0 or more, the lines that are labelled as another's are left out. */
void transcript_read(struct transcript *transcript, const char *text, size_t size, int32_t rank);
void transcript_clear(struct transcript *transcript);

/* The line after LINE, or with a STEP of -1 before it, that may be from the same process; or NULL.
 */
struct said *transcript_next(const struct transcript *transcript, const struct said *line,
                             int step);
/* Try EXPRESSION on LINE as it is, and then out of its box. MATCH may be NULL. */
bool said_matches(const struct said *line, struct expression *expression,
                  struct expression_match *match);

#endif
