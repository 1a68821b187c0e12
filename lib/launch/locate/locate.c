#include "launch/locate/locate.h"

#include "common/error.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/text.h"
#include "common/words.h"
#include "launch/slurm/enter.h"
#include "launch/slurm/queue.h"
#include "rundir/folder/files.h"
#include "rundir/live/live.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>

enum { STEP_TIMEOUT_S = 30 };

static char *search_usual_places(const struct slurm_job *job)
{
    char *out = job->work_folder ? xasprintf("%s/" OUT_DEFAULT, job->work_folder) : NULL;
    char *log = job->log ? xstrdup(job->log) : NULL, *folder = NULL;
    const char *places[] = {log ? dirname(log) : NULL, out, getenv("RANKWISE_OUT"), OUT_DEFAULT};
    for (size_t i = 0; i < COUNT_OF(places) && !folder; i++)
        folder = places[i] ? live_find_job_in(places[i], job->number) : NULL;
    free(log);
    free(out);
    return folder;
}

/* With --out, only the ranks know. */
static char *ask_the_ranks(const struct slurm_job *job)
{
    static const char label[] = "RANKWISE_OUT=";
    struct words command = {0};
    slurm_enter_job(&command, (struct slurm_entry){.job = job->number});
    words_append(&command, "sh", "-c",
                 "grep -hsz ^RANKWISE_OUT= /proc/[0-9]*/environ | sort -uz | tr '\\0' '\\n'", NULL);
    char *answer = process_output(command.items, STEP_TIMEOUT_S), *cursor = answer, *folder = NULL;
    for (char *line; answer && !folder && (line = text_next_line(&cursor));)
        if (text_starts_with(line, label))
            folder = live_find_job_in(line + strlen(label), job->number);
    free(answer);
    words_clear(&command);
    return folder;
}

char *locate_job_run(const char *id, struct error *err)
{
    struct slurm_job job = {0};
    if (slurm_find_running_job(id, &job, err) < 0)
        return NULL;
    char *folder = search_usual_places(&job);
    if (!folder && !(folder = ask_the_ranks(&job)))
        error_set(err, "job %s is not running profile-ranks or debug-ranks", id);
    slurm_job_clear(&job);
    return folder;
}
