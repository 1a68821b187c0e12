/* texts.h: the output or the file that a result is looked for in. */
#ifndef RANKWISE_JOBS_RESULTS_TEXTS_H
#define RANKWISE_JOBS_RESULTS_TEXTS_H

#include <stddef.h>

struct error;
struct job;
struct result_rule;

struct text_span {
    const char *bytes;
    size_t size;
};

/* A zeroed struct is empty. */
struct result_texts {
    struct text_span *spans; /* in the order in which they were written */
    size_t count;
    struct text_span *maps;
    size_t map_count;
    char *where; /* such as "the output of step 'solve'" */
};

/* The rule's file; or else the program's output, without what Rankwise added to the log. FOLDER is
 * the case's. Close the texts afterwards, even on failure. */
int texts_open(struct result_texts *texts, const struct result_rule *rule, const struct job *job,
               const char *folder, struct error *err);
void texts_close(struct result_texts *texts);

/* The file that NAME means for this case, for the caller to free; of several matches, that with
 * the highest number. NULL if the case has made none. */
char *texts_find_file(const char *name, const struct job *job, const char *folder,
                      struct error *err);

#endif
