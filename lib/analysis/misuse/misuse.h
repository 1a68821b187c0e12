/* misuse.h: finding mistakes in a program's use of MPI, by comparing what its ranks recorded.
 *
 * The first reading keeps only sums. If those disagree, the run is read again for the few ranks
 * that can name the lines. */
#ifndef RANKWISE_ANALYSIS_MISUSE_MISUSE_H
#define RANKWISE_ANALYSIS_MISUSE_MISUSE_H

struct misuse;
struct profile;
struct run_files;
struct symbols;
struct view;

struct misuse *misuse_create(struct symbols *symbols);
void misuse_destroy(struct misuse *misuse); /* accepts NULL */

void misuse_add_rank(struct misuse *misuse, const struct view *view);
/* After the last rank of RUN. */
void misuse_end(struct misuse *misuse, const struct run_files *run);
/* Add the findings, whose kinds begin with "mpi_", and notes on checks that were cut short. */
void misuse_report(const struct misuse *misuse, struct profile *profile);

#endif
