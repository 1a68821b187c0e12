/* files.h: what the table of files shares with the findings on them. */
#ifndef RANKWISE_ANALYSIS_TABLES_FILES_H
#define RANKWISE_ANALYSIS_TABLES_FILES_H

#include "analysis/tables/tables.h"

/* files_callers.c. The table's state: each stack is searched once, however many files it writes. */
struct file_stacks {
    struct pair_index ids;
    struct file_caller *callers;
    size_t count;
};
void file_stacks_clear(struct file_stacks *stacks);

/* Offer the stack CALLPATH of the rank at hand, which stands for TIME_S. */
void file_caller_offer(struct merger *merger, struct file_caller *caller, uint32_t callpath,
                       double time_s);
/* The line that reads or writes, whichever took longer; failing both, the one that opens. */
const struct frame *file_main_line(const struct file_row *file);

/* files_groups.c */
enum file_pattern { PATTERN_UNKNOWN, PATTERN_SEQUENTIAL, PATTERN_STRIDED, PATTERN_SCATTERED };
enum file_pattern file_pattern_of(const struct file_row *file, const struct file_traffic *traffic);

/* Files whose paths differ only in their numbers. */
struct file_group {
    /* First, so that this is a row too. Of several files, the path is "a*.dat (4 files)", and
     * time_s has only a sum, a least bound on its maximum and a count of -1. */
    struct file_row sums;
    uint64_t files;
    int32_t most_sharers; /* ranks that used one of them */
    int32_t owners;       /* ranks that were the slowest on one of them */
    bool holds_group;     /* one of its rows already stands for several files */
    char *label;
};

/* Costliest first. */
struct file_group *file_groups_make(const struct profile *profile, size_t *count);
void file_groups_free(struct file_group *groups, size_t count);

int file_rows_by_time(const void *left, const void *right);

/* files_findings.c */
void files_find_faults(struct profile *profile, const struct merged_table *merged);

#endif
