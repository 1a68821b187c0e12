/* symbols.h: from a code address to functions, lines and source text.
 *
 * Answers are remembered, and last until symbols_close. One address always gives the same place,
 * and equal strings are one pointer, so both can be hash keys. Nothing fails: what is not known is
 * NULL or 0, and a file that is not the one that ran is never consulted. Not thread-safe. */
#ifndef RANKWISE_ANALYSIS_SYMBOLS_SYMBOLS_H
#define RANKWISE_ANALYSIS_SYMBOLS_SYMBOLS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct error;
struct view;

struct symbols;
struct binary; /* one build of a program or library */

struct frame {
    const char *function; /* "demo::update<double>", "relax" */
    const char
        *signature;   /* "void demo::update<double>(int)", "solver::relax"; set with function */
    const char *file; /* as the compiler saw it */
    int line;
    const char *module; /* the path of the program or library */
    uint64_t address;   /* in that ELF file */
    uint64_t entry;     /* where a function that has no name begins; otherwise 0 */
    bool inlined;       /* into the next frame */
    bool own;           /* the user's code: not libc, system headers, MPI, Rankwise or the like */
    bool python;        /* a line of Python; its module is its file */
};

struct place {
    const struct frame *frames; /* innermost first; only the last is not inlined */
    size_t count;               /* at least 1 */
};

/* What was stored in RUN_FOLDER, which may be NULL, is consulted before any binary. */
struct symbols *symbols_open(const char *run_folder);
void symbols_close(struct symbols *symbols); /* accepts NULL */

/* Store all that has been looked up in RUN_FOLDER, with what was there, and the source text around
 * the user's lines, so that the run stays readable without its binaries. */
int symbols_save(struct symbols *symbols, const char *run_folder, struct error *err);

/* The place of a code address (format/records_stack.h) in VIEW's records. */
const struct place *symbols_in_view(struct symbols *symbols, const struct view *view,
                                    uint64_t code);

/* The same for CODE, the return address of a call of FUNCTION, such as "MPI_Barrier". If the user's
 * function ended in that call and so left no frame, this is its line rather than its caller's. */
const struct place *symbols_call_site(struct symbols *symbols, const struct view *view,
                                      uint64_t code, const char *function);

enum { MOST_TAIL_CALLS = 4 };

/* Fill PLACES, innermost first, with the frames that tail calls left out between CALLER and CALLEE,
 * and return how many. Of CALLEE, the signature and the module count, and either may be NULL. */
size_t symbols_tail_calls(struct symbols *symbols, const struct place *caller,
                          const struct frame *callee, const struct place **places);

/* The build of PATH with that BUILD_ID, in hex. With NULL or "" for it, the file is trusted unless
 * it was written after RAN_UNIX_NS; 0 trusts it regardless. */
struct binary *symbols_binary(struct symbols *symbols, const char *path, const char *build_id,
                              int64_t ran_unix_ns);

/* The place of an ELF ADDRESS; take 1 off a return address first. BINARY may be NULL. */
const struct place *symbols_at(struct symbols *symbols, struct binary *binary, uint64_t address);

/* The place of a line of Python, in a process that started at RAN_UNIX_NS. FILE may be "". */
const struct place *symbols_python(struct symbols *symbols, const char *function, const char *file,
                                   int line, int64_t ran_unix_ns);

/* The method that FRAME's line calls, as it is written there: "comm.recv". NULL if it is not
 * Python's, or there is any doubt. FRAME may be NULL. */
const char *symbols_python_call(struct symbols *symbols, const struct frame *frame);
/* The first line of the outermost loop that FRAME is in, within its function, or NULL. */
const struct frame *symbols_python_loop(struct symbols *symbols, const struct frame *frame);

/* Look in the file at PATH too, for a binary with its build-id or, lacking one, its file name. */
int symbols_offer(struct symbols *symbols, const char *path, struct error *err);

/* Lines in libc, MPI and the like are left out, because reading them is slow. This asks for them.
 */
void symbols_want_system_lines(struct symbols *symbols);
/* PLACE is in the Python interpreter, whose frames are shown only when those lines are wanted. */
bool symbols_is_hidden(const struct symbols *symbols, const struct place *place);

/* The ELF address of the symbol NAME, or with NULL of the entry point. 0 if there is none. */
uint64_t symbols_address_of(struct symbols *symbols, struct binary *binary, const char *name);

/* The one copy of TEXT, or NULL for NULL. */
const char *symbols_string(struct symbols *symbols, const char *text);

/* A frame from names that another tool resolved. SYMBOL may be mangled; any string may be NULL. */
struct frame symbols_frame(struct symbols *symbols, const char *symbol, const char *file, int line,
                           const char *module);

enum { SOURCE_CONTEXT = 3 }; /* lines on each side, which is what is stored */

/* The text of FRAME's line plus OFFSET. NULL if there is none, or an edit has moved the lines. */
const char *symbols_source(struct symbols *symbols, const struct frame *frame, int offset);

/* Why symbols_source has just given no text for FRAME, with the remedy. For the caller to free. */
char *symbols_why_no_source(struct symbols *symbols, const struct frame *frame);

/* Sentences on why lines are missing from the user's code that was looked up (rebuilt, stripped,
 * gone, edited), with the remedy. NULL from the first INDEX past the last. */
const char *symbols_remark(struct symbols *symbols, size_t index);

/* The innermost frame of PLACE that is the user's own, or NULL. */
const struct frame *place_own_frame(const struct place *place);

/* FRAME is in a file that a package or the site installed, and not one that the user built. */
bool frame_is_installed(const struct frame *frame);
/* FRAME is the user's own, and not in an installed library that has no lines, such as BLAS,
 * nor in a Python package. */
bool frame_is_users(const struct frame *frame);
/* Which of two frames better says where a stack is? OUTER led to INNER, which may be NULL. The
 * result is NULL if neither is own. With no frame of the user's, the outermost package stands in.
 */
const struct frame *frame_prefer(const struct frame *inner, const struct frame *outer);
/* FRAME, which is not the user's, is where a thread waits for others: a join, or OpenMP's runtime.
 */
bool frame_awaits_threads(const struct frame *frame);

/* The function, else "libfoo.so+0x1a2b". For the caller to free. */
char *frame_name(const struct frame *frame);
/* "update_halo at halo.c:88", "dgemm in libblas.so.3" or "app+0x1a2b". For the caller to free. */
char *frame_phrase(const struct frame *frame);

#endif
