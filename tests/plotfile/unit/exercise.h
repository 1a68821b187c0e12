/* exercise.h: all that the commands do with a plotfile, for the property tests and the fuzzer. */
#ifndef RANKWISE_TESTS_EXERCISE_H
#define RANKWISE_TESTS_EXERCISE_H

#include <stddef.h>

struct error;

/* A file of a sample in tests/data/plotfiles, one for each parser. */
struct victim {
    const char *name;
    const char *sample;
    const char *file;   /* inside a copy of the sample, called "plt" */
    const char *opened; /* likewise */
};

/* Ends with a NULL name. */
extern const struct victim victims[];

/* Make a folder the working directory, and copy the victim's sample into it. The caller starts in
 * the root of the checkout, and exercise_end goes back there. */
void exercise_begin(const struct victim *victim);
void exercise_end(void);

/* Put BYTES in place of the victim's file, then read, compare, draw and convert the result.
 * Returns -1 if it was refused. Aborts if what was accepted does not convert without loss. */
int exercise(const struct victim *victim, const void *bytes, size_t size, struct error *err);

#endif
