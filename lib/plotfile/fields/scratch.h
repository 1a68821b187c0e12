/* scratch.h: room on disk for what is too large for memory. */
#ifndef RANKWISE_PLOTFILE_FIELDS_SCRATCH_H
#define RANKWISE_PLOTFILE_FIELDS_SCRATCH_H

#include <stdio.h>

/* A file beside STEM that has no name, and so goes when it is closed. NULL, with errno. */
FILE *scratch_open(const char *stem);

#endif
