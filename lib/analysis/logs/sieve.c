/* A word of 11 bytes or more has 8 of them in a row at an offset of the text that is a multiple of
 * 4. So only those offsets are looked up, in a table of each word's first four pieces. The cost
 * does not depend on the number of words. */
#include "analysis/logs/sieve.h"

#include "common/memory.h"
#include "launch/slurm/messages.h"

#include <assert.h>
#include <stdint.h>
#include <string.h>

enum { PIECE = 8, STRIDE = 4, ROUND = 4 * STRIDE, TABLE_BITS = 15, MOST_WORDS = 63 };

/* Each begins with what is rarest in it. */
static const char *const our_words[] = {"Rankwise backtrace ",
                                        "If no file names",
                                        "BLBackTrace",
                                        "See Backtrace.",
                                        "amrex::Abort::",
                                        "amrex::Error::",
                                        "::Assertion `",
                                        "Process received signal",
                                        "Caught signal ",
                                        "Backtrace for this error",
                                        "termination. Backtrace",
                                        "aborted. Backtrace",
                                        "Fortran runtime error",
                                        "forrtl: severe",
                                        "forrtl: error",
                                        "PETSC ERROR",
                                        "::printStack",
                                        "::sigHandler",
                                        "FOAM FATAL ",
                                        "Traceback (most",
                                        "Fatal Python error",
                                        "Fatal error in ",
                                        "An error occurred in",
                                        "MPI_ABORT was",
                                        "called MPI_Abort",
                                        "noticed that process",
                                        "Process name: [",
                                        "exited due to process",
                                        "BAD TERMINATION",
                                        "died from signal",
                                        "exited with code",
                                        "exit signal ",
                                        "first noticed rank",
                                        "Segmentation fault",
                                        "(core dumped)",
                                        "terminate called",
                                        "PBS: job killed",
                                        "TERM_RUNLIMIT",
                                        "TERM_MEMLIMIT",
                                        "ERROR STOP ",
                                        "FATAL CALLED",
                                        "Sanitizer: ",
                                        "MPT ERROR: Rank",
                                        "error_sighandler"};

static struct {
    const char *words[MOST_WORDS];
    size_t count;
    /* A piece's number is its word's times STRIDE, plus its offset, plus one. */
    uint8_t first[1 << TABLE_BITS], next[MOST_WORDS * STRIDE + 1];
} sieve;

static inline size_t slot_of(const char *text)
{
    uint64_t piece;
    memcpy(&piece, text, sizeof piece);
    return piece * 0x9e3779b97f4a7c15U >> (64 - TABLE_BITS);
}

static void add_word(const char *word)
{
    assert(strlen(word) >= PIECE + STRIDE - 1 && sieve.count < MOST_WORDS);
    for (size_t offset = 0; offset < STRIDE; offset++) {
        uint8_t number = sieve.count * STRIDE + offset + 1;
        sieve.next[number] = sieve.first[slot_of(word + offset)];
        sieve.first[slot_of(word + offset)] = number;
    }
    sieve.words[sieve.count++] = word;
}

static bool has_word_at(const char *text, size_t size, size_t at)
{
    for (size_t number = sieve.first[slot_of(text + at)]; number; number = sieve.next[number]) {
        const char *word = sieve.words[(number - 1) / STRIDE];
        size_t offset = (number - 1) % STRIDE;
        if (at >= offset && strlen(word) <= size - (at - offset) &&
            memcmp(text + at - offset, word, strlen(word)) == 0)
            return true;
    }
    return false;
}

bool sieve_catches(const char *text, size_t size)
{
    if (!sieve.count) {
        for (size_t i = 0; i < COUNT_OF(our_words); i++)
            add_word(our_words[i]);
        for (const char *const *word = slurm_telling_words; *word; word++)
            add_word(*word);
    }
    size_t at = 0;
    for (; at + ROUND + PIECE <= size; at += ROUND) {
        const char *here = text + at;
        if (__builtin_expect(sieve.first[slot_of(here)] | sieve.first[slot_of(here + STRIDE)] |
                                 sieve.first[slot_of(here + 2L * STRIDE)] |
                                 sieve.first[slot_of(here + 3L * STRIDE)],
                             0))
            for (size_t i = at; i < at + ROUND; i += STRIDE)
                if (has_word_at(text, size, i))
                    return true;
    }
    for (; at + PIECE <= size; at += STRIDE)
        if (has_word_at(text, size, at))
            return true;
    return false;
}
