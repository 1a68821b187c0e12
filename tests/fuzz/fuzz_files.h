/* fuzz_files.h: the parsers that read a file of a given name, and not text in memory. */
#ifndef RANKWISE_TESTS_FUZZ_FILES_H
#define RANKWISE_TESTS_FUZZ_FILES_H

#include <stdio.h>

struct error;

extern FILE *nowhere;

/* Each writes its file in the folder that FUZZ_FOLDER names. */
void try_profile(char *bytes, size_t size, struct error *err);
void try_catalogue(char *text, size_t size, struct error *err);
void try_usage(char *text, size_t size, struct error *err);
void try_step(char *text, size_t size, struct error *err);

#endif
