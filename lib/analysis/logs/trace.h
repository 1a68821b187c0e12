/* trace.h: a crash report as it was written, on its way to being resolved. Private to this module.
 */
#ifndef RANKWISE_ANALYSIS_LOGS_TRACE_H
#define RANKWISE_ANALYSIS_LOGS_TRACE_H

#include "analysis/logs/backtraces.h"
#include "analysis/logs/excerpt.h"
#include "analysis/logs/last_words.h"
#include "analysis/logs/log_line.h"

/* Frames past the limit are dropped, and the stack is marked as cut. */
enum { MOST_TRACE_FRAMES = 2048, MOST_OPEN_TRACES = 1024 };

enum trace_format {
    TRACE_RANKWISE,
    TRACE_AMREX,
    TRACE_OPEN_MPI,
    TRACE_GFORTRAN,
    TRACE_UCX,
    TRACE_FORRTL,
    TRACE_FOAM,
    TRACE_PETSC,
    TRACE_PYTHON,
    TRACE_MPT
};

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
    char *file; /* these two where the writer gives them itself */
    int line;
};

struct trace {
    enum trace_format format;
    struct backtrace report;
    struct trace_frame *frames;
    struct trace_module *modules;
    size_t frame_count, module_count;
    bool cut;
    bool is_named; /* its frames have names, and need no looking up */
    bool is_outermost_first;
    bool is_whole;    /* no more frames are expected */
    bool is_harmless; /* a warning's, or an exception's that was caught: it is dropped */
    bool is_in_other_thread;
    size_t handler_frames;                             /* where its writer marks them */
    long last_number;                                  /* of a frame */
    struct stated_place stated;                        /* that the message before it gave */
    enum { PART_FRAMES, PART_ZONES, PART_OTHER } part; /* of AMReX's file */
    bool awaits_frame; /* Open MPI has begun a frame's line, and not yet written the frame */
};

/* What AMReX said on stderr about a rank whose file does not say. */
struct stated_cause {
    int32_t rank;
    enum crash_kind kind;
    char *text, *message; /* the latter may be NULL */
    uint64_t position;
};

/* What gfortran's runtime has said of an error whose trace is still to come. */
struct fortran_error {
    int32_t rank;
    struct backtrace report;
    struct stated_place place;
};

enum { MOST_FORTRAN_ERRORS = 32 };

/* The state of reading one file. */
struct trace_reader {
    struct backtraces *all;
    const char *path;
    int64_t written_unix_ns;
    bool causes_only;
    struct trace **open; /* oldest first; in a log, ranks write at once */
    size_t open_count;
    struct trace *latest;                   /* the last to be given a frame */
    char *host;                             /* AMReX names it before its first frame */
    const struct stated_cause *last_signal; /* and the signal before the file */
    struct fortran_error fortran_errors[MOST_FORTRAN_ERRORS]; /* by rank, modulo their number */
    bool ignores_traceback; /* Python has said that the next is of no account */
    bool is_too_new;
    bool is_log;     /* and not a Backtrace file */
    size_t ordinary; /* lines since the last that told of a failure */
    struct labels labels;
    struct excerpt excerpt;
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
/* The newest open trace of that FORMAT and RANK, or NULL. */
struct trace *trace_of_rank(const struct trace_reader *reader, enum trace_format format,
                            int32_t rank);
/* For formats that number their frames: the open trace that frame NUMBER is next in, or NULL. */
struct trace *trace_expecting(const struct trace_reader *reader, enum trace_format format,
                              size_t number, uint64_t address, int32_t rank);

/* A new frame in the module whose path is the LENGTH bytes at MODULE. NULL past the limit. */
struct trace_frame *trace_add_frame(struct trace *trace, const char *module, size_t length);
/* The same for one with names, any of which may be NULL. */
struct trace_frame *trace_add_named(struct trace *trace, const char *function, const char *file,
                                    int line, const char *module);
/* Add a frame as glibc's backtrace_symbols writes it. False if TEXT is no such thing. */
bool trace_add_glibc_frame(struct trace *trace, const char *text);
bool is_glibc_frame(const char *text);
/* Processes have their modules at different addresses, which tells whose a stray frame is. */
bool trace_has_frame_near(const struct trace *trace, uint64_t in_process);
void trace_add_zone(struct trace *trace, const char *name);
/* Replace *FIELD with a copy of TEXT. */
void trace_set(char **field, const char *text);
void backtrace_clear(struct backtrace *report);
/* Set the signal, the kind and the cause, to which DETAIL is added unless it is NULL. */
void backtrace_set_signal(struct backtrace *report, int signal, const char *detail);

void trace_resolve_named(struct trace_reader *reader, const struct trace *trace,
                         struct stack *stack);
void trace_resolve(struct trace_reader *reader, struct trace *trace, struct stack *stack);

/* Each returns true if LINE was its own. RANK is the line's label in a log, or -1. */
bool parse_rankwise_line(struct trace_reader *reader, char *line);
bool parse_amrex_line(struct trace_reader *reader, char *line);
bool parse_amrex_cause(struct trace_reader *reader, char *line);
bool parse_open_mpi_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_ucx_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_gfortran_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_forrtl_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_foam_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_petsc_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_python_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_mpt_line(struct trace_reader *reader, char *line, int32_t rank);
bool parse_notice_line(struct trace_reader *reader, const char *line, int32_t rank);
void fortran_error_clear(struct fortran_error *error);

/* The steps of backtraces_finish. */
void backtraces_name_the_dead(struct backtraces *all);
void backtraces_complete(struct backtraces *all);
void backtraces_find_bystanders(struct backtraces *all);

#endif
