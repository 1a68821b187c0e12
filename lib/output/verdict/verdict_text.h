/* verdict_text.h: a verdict in words. */
#ifndef RANKWISE_OUTPUT_VERDICT_VERDICT_TEXT_H
#define RANKWISE_OUTPUT_VERDICT_VERDICT_TEXT_H

#include "analysis/verdict/verdict.h"

#include <stdio.h>

/* Fill in VERDICT's sentence, findings, notes and the headings of its stacks. Every view needs
 * this. */
void verdict_word(struct verdict *verdict);

/* The outcome, for people: a program that called MPI_Abort is "aborted", and has not crashed. */
const char *verdict_heading(const struct verdict *verdict);

/* The sentence, and for a run that went wrong the source, values, stacks and the end of the log. */
void verdict_print(FILE *out, const struct verdict *verdict);
/* Its two ends: the cause with its details and source, and what to try next. */
void verdict_print_cause(FILE *out, const struct verdict *verdict);
void verdict_print_advice(FILE *out, const struct verdict *verdict);

#endif
