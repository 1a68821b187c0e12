/* chrome.h: a run's timeline as Chrome trace JSON, which Perfetto and Tracy's importer read. */
#ifndef RANKWISE_EXPORT_CHROME_H
#define RANKWISE_EXPORT_CHROME_H

#include <stdio.h>

struct error;
struct run_files;
struct symbols;

/* Fails, with nothing written, if the run has no timeline. What was dropped is said on stderr. */
int export_chrome(FILE *out, const struct run_files *run, struct symbols *symbols,
                  struct error *err);

#endif
