/* wording.h: the wording of each rule of analysis/verdict/rules.def, and what those share. */
#ifndef RANKWISE_OUTPUT_VERDICT_WORDING_H
#define RANKWISE_OUTPUT_VERDICT_WORDING_H

#include "analysis/verdict/verdict.h"

#include <stdio.h>

struct wording {
    /* Whatever is written here becomes the verdict's whole text, in place of verdict->text. Most
     * wordings call wording_cause instead. */
    FILE *out;
    struct verdict *verdict;
    const struct evidence *evidence;
    const struct ruling *ruling;
};

#define DECIDES(name) void word_##name(const struct wording *wording);
#define ADDS DECIDES
#include "analysis/verdict/rules.def"
#undef ADDS
#undef DECIDES

/* Make the text "CAUSE (rank 1, halo.c:8)", by the verdict's first rank and its line. How that rank
 * ended, and any words of its own that the text then lacks, go below it by themselves. */
void wording_cause(const struct wording *wording, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Add a line below the text. */
void wording_detail(const struct wording *wording, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/* Once the text is settled: the lines on how the first rank to fail ended. */
void wording_ending(const struct wording *wording);
/* Add a finding about the ruling's rank and its line, or else about those at fault. */
struct finding *wording_find(const struct wording *wording, const char *kind, const char *format,
                             ...) __attribute__((format(printf, 3, 4)));
/* Add a note on what is missing or in doubt. */
void wording_note(const struct wording *wording, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* "ranks 0-3" */
void put_ranks(FILE *out, const struct rankset *ranks);
/* '; the log says "..."', if it has an error message. */
void put_error_message(FILE *out, const struct job_log *log);

#endif
