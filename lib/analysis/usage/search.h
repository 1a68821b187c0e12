/* search.h: finding the runs below a folder, or in a site's folder, for a list of jobs. */
#ifndef RANKWISE_ANALYSIS_USAGE_SEARCH_H
#define RANKWISE_ANALYSIS_USAGE_SEARCH_H

#include "analysis/usage/job_list.h"
#include "common/words.h"

struct job_search {
    struct job_list *list;
    struct words skipped;      /* "PATH: why", for each run that is damaged or cannot be read */
    struct pair_index visited; /* folders, so that one named twice counts once */
};

/* Fails only if PATH itself cannot be read. */
int job_search_add(struct job_search *search, const char *path, struct error *err);
void job_search_clear(struct job_search *search);

#endif
