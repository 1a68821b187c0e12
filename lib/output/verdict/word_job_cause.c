#include "output/verdict/wording.h"

#include "common/memory.h"
#include "common/text.h"

#include <stdlib.h>

/* What a command of `setup` said as it failed is in no form that marks it as an error. */
static void put_last_words(FILE *out, const char *tail)
{
    char *copy = xstrdup(tail ? tail : ""), *cursor = copy;
    const char *last = NULL;
    for (char *line; (line = text_next_line(&cursor));)
        if (text_starts_with(line, "run-job: attempt "))
            last = NULL;
        else if (*line && !text_starts_with(line, "run-job: "))
            last = line;
    if (last)
        fprintf(out, "; the log ends with \"%.200s\"", last);
    free(copy);
}

void word_job_cause(const struct wording *wording)
{
    const struct evidence *evidence = wording->evidence;
    fputs(evidence->job_cause, wording->out);
    if (evidence->profile || evidence->launcher_status == 0)
        return;
    if (evidence->log.error_message)
        put_error_message(wording->out, &evidence->log);
    else
        put_last_words(wording->out, evidence->log.tail);
}
