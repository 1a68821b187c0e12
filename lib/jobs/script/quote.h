/* quote.h: a user's text in a batch script, where it stays text and stays on one line. */
#ifndef RANKWISE_JOBS_SCRIPT_QUOTE_H
#define RANKWISE_JOBS_SCRIPT_QUOTE_H

#include <stdio.h>

struct words;

void quote_word(FILE *out, const char *text);
void quote_words(FILE *out, const struct words *words); /* with a blank before each */
void quote_comment(FILE *out, const char *text);

#endif
