/* hash.h: what a case or a step computes, as a number. Finished work is found by it, so a later
 * release must arrive at the same one. */
#ifndef RANKWISE_JOBS_SPEC_HASH_H
#define RANKWISE_JOBS_SPEC_HASH_H

#include <stdint.h>

struct config;
struct job;

/* The order of a map's keys makes no difference. */
uint64_t hash_of_config(const struct config *node);

/* It leaves out the case's steps and results, so that those can change in a finished study. */
uint64_t hash_of_case(const struct job *job);

/* Of the values that STEP uses, and not of the others. PREVIOUS is the hash of the step before. */
uint64_t hash_of_step(const struct job *step, uint64_t previous);

#endif
