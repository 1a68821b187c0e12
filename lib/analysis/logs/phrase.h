/* phrase.h: what one line of output sounds like, in a style that the catalogue does not know. */
#ifndef RANKWISE_ANALYSIS_LOGS_PHRASE_H
#define RANKWISE_ANALYSIS_LOGS_PHRASE_H

#include <stdbool.h>

enum tone {
    TONE_BLANK,    /* nothing, or a drawing */
    TONE_RULE,     /* "=========" */
    TONE_ORDINARY, /* progress, a warning, or a figure such as "Error: 3.2e-05" */
    TONE_TROUBLE,  /* "cannot open mesh.dat" */
    TONE_ALARM,    /* "FATAL ERROR" or "stopping ...", and no more */
    TONE_ERROR,    /* "ERROR: the mesh has holes" */
};

/* LINE without the sides of its box, for the caller to free. */
char *phrase_unbox(const char *line);
/* The tone of LINE, of which BARE is the unboxed text. */
enum tone phrase_tone(const char *line, const char *bare);
/* TEXT has a number such as 0.5 or 1e-3, as a line of progress does. */
bool phrase_has_fraction(const char *text);
/* A and B differ at most in their numbers. */
bool phrase_is_alike(const char *a, const char *b);

#endif
