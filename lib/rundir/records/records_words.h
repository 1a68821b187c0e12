/* records_words.h: what a rank last printed, threw or passed to MPI. The rules are in records.h,
 * except that these records are written over as the rank goes on. */
#ifndef RANKWISE_RUNDIR_RECORDS_RECORDS_WORDS_H
#define RANKWISE_RUNDIR_RECORDS_RECORDS_WORDS_H

#include <stdint.h>

enum { OUTPUT_BLOCK = 256, OUTPUT_BLOCKS = 64, OUTPUT_MARKS = 32, WORDS_FRAMES = 13 };

/* Standard output and standard error, as one text in the order of the calls. */
struct output_record {
    uint64_t bytes;     /* in all */
    uint64_t marks;     /* in all */
    uint64_t ticks;     /* when the last line began */
    uint32_t fd;        /* of the last line */
    uint32_t unflushed; /* bytes in stdout's buffer as the rank ended */
};

/* A ring: byte N of the text is at N % (OUTPUT_BLOCKS * OUTPUT_BLOCK) in this table. */
struct output_text_record {
    char text[OUTPUT_BLOCK];
};

/* A ring too: when and where a line was printed. In a flood of lines, most have none. */
struct output_mark_record {
    uint64_t start, ticks;
    uint32_t fd, count;
    uint64_t frames[WORDS_FRAMES]; /* code addresses, innermost first */
};

enum thrown_state {
    THROWN_PAST, /* or not looked at since it was thrown */
    THROWN_UNWINDING,
    THROWN_CAUGHT, /* the thread is in the catch block */
};

/* A thread's latest C++ exception. */
struct thrown_record {
    uint64_t ticks;
    uint32_t thread, state;
    uint32_t count, padding;
    uint64_t frames[WORDS_FRAMES];
    char type[128]; /* mangled */
    char what[384];
};

enum argument_form { ARGUMENT_NUMBER, ARGUMENT_ADDRESS, ARGUMENT_HANDLE };

enum argument_fault {
    ARGUMENT_SOUND,
    ARGUMENT_NEGATIVE,       /* a count, tag, size or displacement */
    ARGUMENT_NO_SUCH_RANK,   /* `limit` is the communicator's size */
    ARGUMENT_NULL,           /* a buffer, with a count above 0; or a null communicator */
    ARGUMENT_NEGATIVE_ENTRY, /* of an array, at `index`: it is `value`, and the one before `limit`
                              */
};

/* One argument of the MPI call that the rank failed in. They are in the call's order. */
struct argument_record {
    int64_t value, limit;
    int32_t index;
    uint16_t form, fault;
    char name[16];
    char constant[24]; /* "MPI_ANY_SOURCE", or empty */
};

#endif

#ifdef RECORDED_TABLE
RECORDED_TABLE(output, KIND_FROM_NAME, 1)
RECORDED_TABLE(output_text, KIND_FROM_NAME, OUTPUT_BLOCKS)
RECORDED_TABLE(output_mark, KIND_FROM_NAME, OUTPUT_MARKS)
RECORDED_TABLE(argument, KIND_FROM_NAME, 16)
RECORDED_TABLE(thrown, KIND_FROM_NAME, 64)
#endif
