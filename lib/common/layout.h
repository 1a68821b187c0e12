/* layout.h: where our own parts are, in a built checkout or an installed tree that was moved. */
#ifndef RANKWISE_COMMON_LAYOUT_H
#define RANKWISE_COMMON_LAYOUT_H

#include <stdio.h>

struct error;

/* The absolute path of PART, named as in an installed tree: "bin/collect-job",
 * "lib/librankwise.so", "share/rankwise/gdb/crash.gdb". The caller frees it.
 * NULL if it does not exist. */
char *layout_find(const char *part, struct error *err);

/* Write the text file PART to OUT. */
int layout_put(FILE *out, const char *part, struct error *err);

#endif
