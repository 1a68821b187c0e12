/* import.h: a config for a batch script that someone has written by hand. */
#ifndef RANKWISE_JOBS_IMPORT_IMPORT_H
#define RANKWISE_JOBS_IMPORT_IMPORT_H

#include <stdio.h>

struct error;

/* Print it, with a comment on each thing that differs. The script is only read, never run. */
int import_script(FILE *out, const char *path, struct error *err);
/* The same for the TEXT of the file NAME. */
int import_text(FILE *out, const char *text, const char *name, struct error *err);

#endif
