/* wording.h: the wording of each rule of analysis/verdict/rules.def, and what those share. */
#ifndef RANKWISE_OUTPUT_VERDICT_WORDING_H
#define RANKWISE_OUTPUT_VERDICT_WORDING_H

#include "analysis/verdict/verdict.h"

#include <stdio.h>

struct wording {
    /* Whatever is written here becomes the verdict's sentence. To add to the sentence so far, which
     * is verdict->text, write that too. */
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
