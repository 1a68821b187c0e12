/* sieve.h: does a block of a log hold any word of a failure? Nearly all of a large log does not,
 * and this passes over it as fast as it can be read. Not thread-safe. */
#ifndef RANKWISE_ANALYSIS_LOGS_SIEVE_H
#define RANKWISE_ANALYSIS_LOGS_SIEVE_H

#include <stdbool.h>
#include <stddef.h>

/* True if one of the words that begin a trace or a launcher's notice lies in the SIZE bytes. */
bool sieve_catches(const char *text, size_t size);

#endif
