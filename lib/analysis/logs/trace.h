/* trace.h: a crash report as it was written, on its way to being resolved. Private to this module.
 */
#ifndef RANKWISE_ANALYSIS_LOGS_TRACE_H
#define RANKWISE_ANALYSIS_LOGS_TRACE_H

#include "analysis/logs/backtraces.h"
#include "analysis/logs/log_line.h"

/* Frames past the limit are dropped, and the stack is marked as cut. */
enum { MOST_TRACE_FRAMES = 2048, MOST_OPEN_TRACES = 1024 };

enum trace_format { TRACE_RANKWISE, TRACE_AMREX, TRACE_OPEN_MPI, TRACE_GFORTRAN, TRACE_UCX };

struct trace_module {
    char *path, *build_id;
    struct binary *binary;
};

struct trace_frame {
    size_t module;    /* its index plus one, or 0 */
    char *symbol;     /* what `address` counts from; in gfortran's traces, the function */
    uint64_t address; /* from the symbol, else in the module, else in the process */
    uint64_t in_process;
    char *resolved; /* the lines that the writer's own tool printed for it */
    uint32_t cycle; /* these three are as in a stack_frame, but count addresses */
    uint64_t repeats, omitted;
};

struct trace {
    enum trace_format format;
    struct backtrace report;
    struct trace_frame *frames;
    struct trace_module *modules;
    size_t frame_count, module_count;
    bool cut;
    enum { PART_FRAMES, PART_ZONES, PART_OTHER } part; /* of AMReX's file */
    bool awaits_frame; /* Open MPI has begun a frame's line, and not yet written the frame */
};

/* What AMReX said on stderr about a rank whose file does not say. */
struct stated_cause {
    int32_t rank;
    enum crash_kind kind;
    char *text;
};

/* The state of reading one file. */
struct trace_reader {
    struct backtraces *all;
    const char *path;
    int64_t written_unix_ns;
    size_t first_item; /* of `all`, from this file */
    bool causes_only;
    struct trace **open; /* oldest first; in a log, ranks write at once */
    size_t open_count;
    struct trace *latest;                   /* the last to be given a frame */
    char *host;                             /* AMReX names it before its first frame */
    const struct stated_cause *last_signal; /* and the signal before the file */
    char *fortran_cause;
    bool is_too_new;
    struct rankset died; /* by the launcher's account */
};

struct trace *trace_begin(struct trace_reader *reader, enum trace_format format);
/* Resolve TRACE, add it to the reader's backtraces, and free it. */
void trace_end(struct trace_reader *reader, struct trace *trace);
/* The same for one whose file stops before it does. */
void trace_abandon(struct trace_reader *reader, struct trace *trace);
/* Take the rank and thread from a name like Backtrace.2.1. */
void trace_name_from_file(const struct trace_reader *reader, struct trace *trace);
/* The open trace of that FORMAT, for those that come one at a time, or NULL. */
struct trace *trace_open(const struct trace_reader *reader, enum trace_format format);
/* For formats that number their frames: the open trace that frame NUMBER is next in, or NULL. */
struct trace *trace_expecting(const struct trace_reader *reader, enum trace_format format,
                              size_t number, uint64_t address, int32_t rank);

/* A new frame in the module whose path is the LENGTH bytes at MODULE. NULL past the limit. */
struct trace_frame *trace_add_frame(struct trace *trace, const char *module, size_t length);
/* Add a frame as glibc's backtrace_symbols writes it. False if TEXT is no such thing. */
bool trace_add_glibc_frame(struct trace *trace, const char *text);
bool is_glibc_frame(const char *text);
/* Processes have their modules at different addresses, which tells whose a stray frame is. */
bool trace_has_frame_near(const struct trace *trace, uint64_t in_process);
void trace_add_zone(struct trace *trace, const char *name);
/* Replace *FIELD with a copy of TEXT. */
void trace_set(char **field, const char *text);

void trace_resolve(struct trace_reader *reader, struct trace *trace, struct stack *stack);

/* Each returns true if LINE was its own. RANK is the line's label in a log, or -1. */
bool parse_rankwise_line(struct trace_reader *reader, char *line);
bool parse_amrex_line(struct trace_reader *reader, char *line);
bool parse_amrex_cause(struct trace_reader *reader, char *line);
bool parse_open_mpi_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_ucx_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_gfortran_line(struct trace_reader *reader, char *line, int32_t rank);

#endif
