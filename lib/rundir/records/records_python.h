/* records_python.h: lines of Python, and its exceptions. The rules are in records.h. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_PYTHON_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_PYTHON_H

#include "common/sigsafe/hash.h"

/* A line of Python is a code address too. Its module has this path and build-id, and its offset is
 * a hash, so it is the same on every rank. A python_line_record says what it stands for. */
#define PYTHON_MODULE "[python]"
#define PYTHON_BUILD_ID "707974686f6e"

static inline uint64_t python_line_key(const char *file, const char *function, int32_t line)
{
    return hash_number(hash_text(hash_text(0, file), function), (uint32_t)line) >> 16;
}

/* Frames with no file, which stand for what the interpreter is doing. */
#define PYTHON_AWAITS_GIL "(waiting for the GIL)"
#define PYTHON_AWAITS_LOCK "(waiting for a Python lock)"
#define PYTHON_UNRECORDED "(other Python code)"

struct python_line_record {
    uint64_t key; /* the offset of its code address; set last */
    /* If not 0, this is an MPI call site: the code address that made the call, under this line. */
    uint64_t native;
    uint32_t file, function; /* in python_text */
    int32_t line;
    uint32_t padding;
};

/* Text, apart from the rest so that generated code cannot crowd out the names of files and zones.
 */
struct python_text_record {
    char byte;
};

/* Present if the process has an interpreter. */
struct python_record {
    uint32_t version;  /* text: "3.11.2" */
    uint32_t readable; /* otherwise it has native frames alone */
};

enum { PYTHON_EXCEPTION_FRAMES = 128 };

enum python_exception_flag {
    PYTHON_EXCEPTION_HANDLED = 1 << 0, /* an `except` block called MPI_Abort; otherwise uncaught */
    PYTHON_EXCEPTION_CUT = 1 << 1,     /* the outermost frames are missing */
};

/* The exception that ended the script. */
struct python_exception_record {
    uint64_t noted; /* ticks; set last */
    uint32_t flags, count;
    char type[64], message[448];
    uint64_t frames[PYTHON_EXCEPTION_FRAMES]; /* code addresses, innermost first */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(python_exception, KIND_FROM_NAME, 1)
RECORDED_TABLE(python, KIND_FROM_NAME, 1)
RECORDED_TABLE(python_line, KIND_FROM_NAME, 49152)
RECORDED_TABLE(python_text, KIND_FROM_NAME, 1 << 20)
#endif
