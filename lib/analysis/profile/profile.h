/* profile.h: all ranks of a run as one profile. Text, JSON, exports and the HTML page are views
 * of this model.
 *
 * Counts and bytes are sums over ranks. A spread covers the ranks that were read: one that never
 * did the thing counts as zero, and one with no profile is left out. Tables come costliest first
 * unless they say otherwise. */
#ifndef RANKWISE_ANALYSIS_PROFILE_PROFILE_H
#define RANKWISE_ANALYSIS_PROFILE_PROFILE_H

#include "analysis/profile/efficiency.h"
#include "analysis/profile/finding.h"
#include "analysis/symbols/symbols.h"
#include "analysis/zones/zones.h"
#include "common/rankset.h"
#include "rundir/records/records.h"
#include "rundir/runs/reader.h"

struct error;

#define NO_REGION "ipm_noregion"

enum { TINY_MESSAGE_BYTES = 256, TINY_ACCESS_BYTES = 512 };

/* Calls that each moved so little that their time is all overhead. */
struct tiny_calls {
    uint64_t calls;
    double time_s;
};

/* A rank's OpenMP threads. The idle times are summed over them. */
struct thread_totals {
    uint32_t count;    /* of its largest team; 0 if none was seen */
    double parallel_s; /* wall time in outermost parallel regions */
    double imbalance_s, synchronisation_s;
};

/* One rank. Its wall time is the sum of the four times after it. */
struct rank_row {
    int32_t rank;
    bool complete;
    bool recorded; /* if not, only its wall time, CPU time and memory are known */
    enum rank_state state;
    int32_t status;
    const char *host, *cores; /* equal texts are one pointer */
    double wall_s;
    double compute_s;  /* all that is none of the others, sleep included */
    double mpi_s;      /* of the thread that spent most there */
    double io_s;       /* POSIX, stdio and MPI-IO */
    double startup_s;  /* MPI_Init and MPI_Finalize */
    double finalize_s; /* the part of startup_s where early ranks wait for late ones */
    double waiting_s;  /* the part of mpi_s that even a slow network would not explain */
    double cpu_s;
    double queued_s; /* ready to run, but with no core */
    double work_s;   /* by the samples: on a core or asleep, outside MPI and I/O; 0 without them */
    /* From the return of MPI_Init to the call of MPI_Finalize; and of that, the time outside MPI
     * and the time queued. */
    double span_s, useful_s, span_queued_s;
    int32_t only_peer; /* 1 + the rank that it has messages to and from, if it has no other peer */
    struct thread_totals threads;
    uint64_t peak_memory_bytes, io_bytes;
    struct tiny_calls tiny_messages, tiny_writes, tiny_reads;
};

enum { FEW_RANKS = 12 }; /* up to here, a report lists them in their own order */

enum { MESSAGE_SIZE_CLASSES = 41 }; /* by size_class; the last holds all that are larger */

struct mpi_totals {
    uint64_t calls, bytes_sent, bytes_received;
    struct spread time_s;
    double longest_s; /* of one call */
};

struct size_bin {
    uint64_t calls;
    double time_s;
};

struct call_row {
    const char *name;
    uint16_t call;
    struct mpi_totals totals;
    struct size_bin sizes[MESSAGE_SIZE_CLASSES];
};

struct site_row {
    const char *name; /* of the MPI call */
    uint16_t call;
    struct frame place;
    struct mpi_totals totals;
    uint64_t tiny_messages;
};

struct region_call {
    const char *name;
    uint32_t region;
    struct mpi_totals totals;
};

enum { REGION_LIMIT = 10000 };

/* An MPI_Pcontrol region. A call counts in the innermost region alone, or in NO_REGION. */
struct region_row {
    const char *name;
    const char *path; /* "outer/inner" */
    uint32_t depth;   /* 0 at the top */
    uint32_t parent;  /* its row, or INDEX_ABSENT at the top */
    uint64_t entries;
    struct spread wall_s; /* inner regions included */
    struct spread mpi_s;
    struct region_call *calls;
    size_t call_count;
    struct zone_table zones; /* only in an import */
};

/* The code behind some calls, as seen on the rank where they took about longest. */
struct file_caller {
    bool known;
    double time_s;
    const struct frame *line; /* NULL if the stack has none of the user's */
    const char *library;      /* the outermost in between that is for files, such as HDF5 */
};

struct file_traffic {
    uint64_t calls, bytes;
    double time_s;
    uint64_t sizes[IO_SIZE_CLASSES];
    uint64_t buffered, runs, strides; /* as in records_io.h */
    struct file_caller caller;
};

/* Where there are very many, one can stand for a group (pattern.h). */
struct file_row {
    const char *path;
    uint64_t opens, seeks, syncs, renames;
    struct file_traffic read, written;
    struct spread time_s;                    /* its count is how many ranks used the file */
    double other_s, in_mpi_s, independent_s; /* parts of time_s.sum, as in records_io.h */
    uint64_t read_once;                      /* bytes, without those that a rank read again */
    uint64_t read_extent;                    /* the furthest that any rank read */
    struct file_caller other_caller;
};

/* The calls that use a name and open nothing, and so belong to no file's row. */
struct name_calls {
    uint64_t calls;
    struct spread time_s;
    struct file_caller caller;
};

/* Point-to-point traffic from one world rank to another. */
struct link {
    int32_t from, to;
    uint64_t messages, bytes;
};

enum { MATRIX_SIDE_LIMIT = 128 };

struct traffic {
    struct link *links; /* only the heaviest, if there are over 262,000; in no order */
    size_t link_count;
    uint64_t all_links, messages, bytes; /* none left out */
    /* All of it again, in blocks of ranks_per_cell: cells[from * side + to] is bytes. */
    uint64_t *cells;
    uint32_t side, ranks_per_cell;
};

enum { MEMORY_POINTS = 128 };

/* Point N is the memory of the ranks that were alive N * step_s after their start. */
struct memory_curve {
    double step_s;
    size_t count;
    struct spread bytes[MEMORY_POINTS];
};

/* Sampled times are summed over a rank's threads. An MPI call is a function with nothing below
 * it, and a function that calls itself is not counted twice. */
struct function_row {
    const char *name;   /* "libfoo.so+0x1a20" if it has none */
    struct frame place; /* where it was first seen */
    bool is_mpi;
    struct spread self_s, total_s;
    double blocked_s; /* the part of self_s.sum that was spent asleep or waiting for I/O */
};

/* A sample counts on the innermost line of the program's own code: time in MPI, in libraries with
 * no source and in system headers goes to the line that called them. */
struct line_row {
    struct frame place;
    const char *text; /* NULL if the source is not to be had */
    struct spread time_s;
    double mpi_s, blocked_s; /* parts of time_s.sum */
};

/* The tree is stored depth first: each entry, then its callees, costliest first. */
struct tree_entry {
    uint32_t function; /* an index into `functions` */
    uint32_t depth;    /* 0 for a root */
    struct spread total_s;
    double self_s, blocked_s; /* sums over ranks; the second is part of the first */
};

/* What one line cost by itself, or through its calls of one function; summed over ranks. */
struct line_cost {
    uint32_t function, callee; /* indexes into `functions`; INDEX_ABSENT for the line itself */
    const char *file;
    uint32_t line;
    double time_s, blocked_s;
};

struct samples {
    struct spread time_s; /* all that was sampled */
    double blocked_s;
    double idle_s; /* of threads that waited for work, which is no function's time */
    double
        spinning_s;  /* the part of that on a core in the OpenMP library, which has a row for it */
    double queued_s; /* waits for a core at no known place, which no table counts */
    uint64_t taken, rooted, lost;
    double asked_hz, achieved_hz;
    struct function_row *functions; /* by self time */
    struct line_row *lines;
    struct tree_entry *tree;
    struct line_cost *costs; /* by function; only if merge_options.line_costs */
    size_t function_count, line_count, tree_count, cost_count;
};

/* Calls that had not returned when their ranks ended. The MPI tables count them too. */
struct pending_call {
    const char *name;
    struct frame place;
    struct rankset ranks;
    double longest_s;
};

/* What the merge keeps for one of the tables in analysis/tables/tables.def. */
struct merged_table {
    void *rows, *state;
    size_t count;
    struct pair_index ids; /* of the rows, while ranks are added */
    void (*clear)(struct merged_table *merged);
};

struct profile {
    char *run, *command;
    int64_t start_unix_ns;
    bool imported; /* from TinyProfiler's text, so it has only zones and regions */

    int32_t ranks;            /* in the job; 0 if an import does not say */
    struct rankset missing;   /* with no profile */
    struct rankset cut_short; /* that crashed, were killed, still run or skipped MPI_Finalize */
    bool complete;            /* neither of those has a rank */
    bool has_mpi;             /* some rank was seen to call MPI_Init */
    char **notes;             /* sentences on whatever makes the figures less than whole */
    size_t note_count;

    struct rank_row *rank_rows; /* by rank */
    size_t rank_count, host_count;
    struct spread wall_s, compute_s, mpi_s, io_s, startup_s, cpu_s, peak_memory_bytes;
    double working_s; /* the longest that any rank ran outside MPI_Init and MPI_Finalize */
    struct efficiency efficiency;
    struct memory_curve memory;

    struct zone_table zones;
    struct call_row *calls;
    struct site_row *sites;
    struct region_row *regions; /* NO_REGION, then each region followed by its inner ones */
    struct pending_call *pending;
    struct file_row *files;
    size_t call_count, site_count, region_count, pending_count, file_count;
    struct name_calls name_calls;
    struct traffic traffic;
    struct samples samples;
    struct merged_table *merged; /* one for each table, unless it is an import */
    size_t merged_count;

    struct finding *findings;
    size_t finding_count;

    struct name_index texts, hosts, paths;
    struct symbols *own_symbols;
    struct region_call *region_calls;
    size_t region_call_count;
};

struct merge_options {
    /* Where names and lines come from; it must outlive the profile. NULL opens the run's own. */
    struct symbols *symbols;
    bool line_costs;
    rank_visitor *also_visit; /* if set, it sees each rank in the same pass */
    void *also_context;
};

void profile_destroy(struct profile *profile); /* accepts NULL */
/* Free the tables and findings, and keep what describes the run as a whole. */
void profile_drop_tables(struct profile *profile);

/* NULL if that rank has no profile. */
const struct rank_row *profile_rank(const struct profile *profile, int32_t rank);

/* "MPI_Send from halo at halo.c:88", and "relax" or "read (blocked)". For the caller to free. */
char *profile_site_label(const struct site_row *site);
char *profile_function_label(const struct function_row *function);

/* The least total_s.sum that leaves about MOST entries of the tree, or fewer. */
double profile_tree_least_total(const struct samples *samples, size_t most);

/* Accesses in that class of file_traffic.sizes are smaller than this, unless it is the last. */
uint64_t profile_io_size_limit(int size_class);

/* Whether there are regions other than NO_REGION. */
bool profile_has_regions(const struct profile *profile);

/* Whether STAKE_S is a large enough part of the run to report. */
bool profile_stake_matters(const struct profile *profile, double stake_s);
/* Add FINDING, whose ranks are taken over, with FORMAT's text. A stake is put into words after it.
 */
void profile_add_finding(struct profile *profile, struct finding finding, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
