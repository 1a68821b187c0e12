/* merger.h: what the files that merge ranks share.
 *
 * Ranks are merged one at a time as they are read, into rows that are found by name or place, so
 * memory follows the size of the program and not the number of records. */
#ifndef RANKWISE_ANALYSIS_TABLES_MERGER_H
#define RANKWISE_ANALYSIS_TABLES_MERGER_H

#include "analysis/tables/tables.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/view.h"

/* A line of a function; in a program without lines, the function. */
struct spot {
    const struct frame *frame;
    uint32_t function; /* a row of samples.functions */
    uint32_t line_row; /* 1 + its row of samples.lines, or 0 */
};

/* A run of spots: those of a code address, which has several where functions were inlined; or
 * those that tail calls left out between two frames. */
struct code {
    const struct place *place; /* of an address */
    uint32_t first, count;     /* in code_spots, outermost first */
    uint32_t site;             /* the innermost spot in the user's code, or else the innermost */
    uint32_t line;             /* the innermost one there that has a line, or INDEX_ABSENT */
};

/* A function that is in no binary. */
struct stand_in {
    struct frame frame;
    uint32_t spot;
};

struct code_table {
    struct symbols *symbols;
    struct pair_index builds, addresses, gaps, functions, lines;
    struct code *codes, *gap_codes;
    struct spot *spots;
    uint32_t *code_spots;
    size_t code_count, gap_count, spot_count, code_spot_count;
    struct stand_in calls[CALL_COUNT], lost_callers;
    uint32_t *module_builds; /* for 0 and each of this rank's module ids; see merge_code_build */
};

struct mpi_merge {
    uint32_t call_rows[CALL_COUNT]; /* 1 + the row, or 0 */
    struct pair_index sites, pending;
};

struct region_merge {
    struct pair_index regions, calls;
    bool full;
    uint32_t *rows; /* for 0 and each of this rank's region ids */
};

struct growing_entry {
    struct tree_entry entry;
    uint32_t parent;
    bool outermost; /* its function is not among its callers */
};

/* How far down a stack the merge has come. Each is INDEX_ABSENT above a root. */
struct position {
    uint32_t entry, spot;
    uint32_t line; /* the spot that time here counts on */
};

/* What time counts for as it passes from the spot FROM into a function. */
struct sampled_call {
    uint32_t entry;    /* INDEX_ABSENT if the tree was full */
    uint32_t function; /* INDEX_ABSENT if it is among its own callers, and so counted already */
    uint32_t from;
};

/* A sample record with all its callers, in the terms that all ranks share. */
struct path {
    /* Runs of `calls`: from its parent to `end`, and on from there to `own`. */
    uint32_t first_call, first_own_call, end_call;
    struct position end; /* where the records below it go on from */
    struct position own; /* where its own samples ended, which may be in an MPI call */
    bool in_mpi;         /* it or a caller is one of MPI's own frames */
    bool in_program;     /* it or a caller is the user's code */
    bool waiting;   /* below the user's code, it is in a function that waits for other threads */
    bool in_openmp; /* in the OpenMP library, or in libc below that */
    uint32_t openmp_function; /* then the innermost of that library's */
    struct code code;
};

struct sample_merge {
    struct pair_index entries, costs, path_ids;
    struct growing_entry *tree;
    struct path *paths; /* the first stands above the roots, and has no id */
    struct sampled_call *calls;
    size_t entry_count, path_count, call_count;
    double cpu_s;
    uint64_t coarsened;
    bool pruned;
};

struct dropped {
    uint64_t records;
    int32_t ranks;
};

struct merger {
    struct profile *profile;
    struct merge_options options;
    const struct run_files *run; /* for a table whose end has to read it again */

    /* The table at hand. */
    const struct profile_table *type;
    struct merged_table *merged;

    /* The rank at hand. */
    const struct view *view;
    int32_t rank;
    struct rank_row *row;
    uint32_t *zone_rows; /* for each of its zone records; INDEX_ABSENT for an unused one */

    int32_t recorded; /* ranks so far that the runtime ran in */
    struct code_table code;
    struct mpi_merge mpi;
    struct region_merge regions;
    struct sample_merge samples;
    struct merge_history *history; /* these are NULL until a rank has had any */
    struct merge_waits *waits;
    struct merge_libraries *libraries;
    uint64_t lightest_link; /* in bytes; lighter ones are no longer kept */

    /* For the notes. */
    struct dropped dropped[TABLE_COUNT];
    bool wraps_mpi, separate_worlds;
};

/* For a table's add_rank and end: its row with that key, zeroed if it is new, and valid until the
 * next call. */
void *merge_row(struct merger *merger, uint64_t a, uint32_t b);
/* The same for a row that begins with its name, a const char *, which this sets. */
void *merge_row_named(struct merger *merger, const char *name);
/* The same for one that begins with a struct frame: the user's line at that code address of the
 * rank at hand. Only for add_rank. */
void *merge_row_at(struct merger *merger, uint64_t address);
/* The table's own state_size bytes, zeroed at first. */
void *merge_state(struct merger *merger);
void merge_rows_end(struct merger *merger);

/* code.c */
void merge_code_begin_rank(struct merger *merger);
/* The same number on every rank for the binary that ADDRESS lies in; 0 if it is in none. */
static inline uint32_t merge_code_build(const struct merger *merger, uint64_t address)
{
    uint32_t module = code_module(address);
    return merger->code.module_builds[module <= VIEW_COUNT(merger->view, module) ? module : 0];
}
struct code merge_code_find(struct merger *merger, uint64_t address);
/* The functions that CALLER called to reach the spot CALLEE, and that left no frame. Often none. */
struct code merge_code_between(struct merger *merger, const struct code *caller, uint32_t callee);
/* The spot that stands for all that happens inside an MPI call. */
uint32_t merge_code_of_call(struct merger *merger, uint16_t call);
/* The spot that stands for the outer frames of a stack that was cut. */
uint32_t merge_code_of_lost_callers(struct merger *merger);
void merge_code_clear(struct code_table *table);

/* samples_paths.c */
/* This may forget all paths. */
void merge_paths_begin_rank(struct sample_merge *merge, size_t records);
/* Append the path of RECORD, which was called from the path PARENT. */
void merge_paths_add(struct merger *merger, uint32_t parent, const struct sample_record *record);
void merge_paths_clear(struct sample_merge *merge);

/* Each part adds the rank at hand. Its end, called once, settles its tables and frees the rest. */
void merge_mpi(struct merger *merger);
void merge_mpi_end(struct merger *merger);
void merge_mpi_totals(struct mpi_totals *totals, const struct merger *merger,
                      const struct mpi_record *record);
int merge_mpi_order(const struct mpi_totals *a, const struct mpi_totals *b);

/* The id of the thread that started MPI. */
uint32_t merge_mpi_thread(const struct view *view);

void merge_regions(struct merger *merger);
void merge_region_calls(struct merger *merger, const struct mpi_record *record);

// clang-format off
#define MPI_TOTALS_COLUMNS(row)                                                                    \
    {"time_s", "", FIELD(row, totals.time_s), UNIT_SECONDS, COLUMN_MAIN | COLUMN_BALANCE,          \
     .tint = "mpi"},                                                                               \
    {"calls", "Calls", FIELD(row, totals.calls), .flags = COLUMN_CALLS},                           \
    {"bytes_sent", "Sent", FIELD(row, totals.bytes_sent), UNIT_BYTES, COLUMN_BYTES},               \
    {"bytes_received", NULL, FIELD(row, totals.bytes_received)},                                   \
    {"longest_call_s", NULL, FIELD(row, totals.longest_s)}
// clang-format on

/* A row of size_bin_columns. What is below 0 is not known. */
struct listed_size {
    int64_t least, most;
    uint64_t calls;
    double time_s;
};
extern const struct column size_bin_columns[];

void merge_samples(struct merger *merger);
void merge_samples_end(struct merger *merger);

void merge_memory(struct merger *merger);
void merge_memory_end(struct merger *merger);

void merge_notes(struct merger *merger);
void merge_notes_end(struct merger *merger);

#endif
