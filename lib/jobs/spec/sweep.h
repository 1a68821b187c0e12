/* sweep.h: the cases that a config's `sweep` and `repeat` describe; without them there is one. */
#ifndef RANKWISE_JOBS_SPEC_SWEEP_H
#define RANKWISE_JOBS_SPEC_SWEEP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct config;
struct error;
struct job;
struct words;

enum { SWEEP_MOST_CASES = 100000 };

struct sweep {
    struct config *config; /* whole */
    const char *name;
    char *folder; /* OUT/NAME, which holds a folder for each case */
    size_t count;
    bool pack, weak;
    bool ranks_vary;
    int64_t repeat; /* each case comes so many times in a row, with the value `repeat` if above 1 */
    int64_t at_once;             /* or 0 */
    int64_t array_limit;         /* or 0 */
    struct config *common;       /* what all cases start from */
    struct config *placeholders; /* the names between braces in that */
    struct config *grids;        /* a list of maps, from each name to its values */
    size_t *grid_starts;         /* the index of each grid's first case */
};

/* Takes ownership of CONFIG, even on failure. */
struct sweep *sweep_create(struct config *config, struct error *err);
void sweep_destroy(struct sweep *sweep); /* accepts NULL */

/* Refuse a misspelt placeholder, and warn of values that change nothing. */
int sweep_check_names(const struct sweep *sweep, struct error *err);

/* Add the names of the values that choose the ranks, the threads or the nodes. */
void sweep_layout_names(const struct sweep *sweep, struct words *names);

/* Case INDEX as a job of its own, for the caller to destroy. Its values are under `case`. */
struct job *sweep_case(const struct sweep *sweep, size_t index, struct error *err);

/* The name of a case's folder, such as "n=64-1f3a9c07". It changes with anything in the config
 * that could change the result, and with nothing else. The caller frees it. */
char *sweep_case_name(const struct job *job);

#endif
