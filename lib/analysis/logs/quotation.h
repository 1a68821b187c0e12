/* quotation.h: the whole of a message, from one of its lines. Private to this module. */
#ifndef RANKWISE_ANALYSIS_LOGS_QUOTATION_H
#define RANKWISE_ANALYSIS_LOGS_QUOTATION_H

#include "analysis/logs/transcript.h"

/* The message that the catalogue says HEAD begins, on one line, for the caller to free. NULL if
 * its text is missing. */
char *quote_known(const struct transcript *transcript, const struct said *head);
/* The same by its looks alone: all of the box that LINE is in, or LINE and those that go with it.
 */
char *quote_unknown(const struct transcript *transcript, const struct said *line);

#endif
