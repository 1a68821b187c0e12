#include "jobs/sweep/tail.h"

#include "common/error.h"
#include "common/memory.h"
#include "jobs/spec/job.h"
#include "jobs/spec/sweep.h"
#include "jobs/sweep/progress.h"

#include <stdlib.h>
#include <sys/stat.h>

void tail_add(struct tail *tail, const char *folder)
{
    struct followed_log *log = APPEND(tail->logs, tail->count);
    struct stat info;
    log->path = xasprintf("%s/" RUNFILE_LOG, folder);
    if (stat(log->path, &info) == 0) {
        log->inode = info.st_ino;
        log->shown = info.st_size;
    }
}

void tail_add_lone_case(struct tail *tail, const struct progress *progress)
{
    struct error ignored;
    const struct sweep *sweep = progress->sweep;
    struct job *job = sweep->count == 1 ? sweep_case(sweep, 0, &ignored) : NULL;
    for (size_t i = 0; job && i < (job->step_count ? job->step_count : 1); i++) {
        char *folder = xasprintf("%s/%s%s%s", sweep->folder, progress->names.items[0],
                                 job->step_count ? "/" RUNFILE_STEP : "",
                                 job->step_count ? job->steps[i]->step : "");
        tail_add(tail, folder);
        free(folder);
    }
    job_destroy(job);
}

/* Opened afresh each time, which is what makes NFS look again. */
static bool show(struct followed_log *log)
{
    FILE *file = fopen(log->path, "re");
    struct stat info;
    char bytes[1 << 16];
    if (!file)
        return false;
    if (fstat(fileno(file), &info) == 0 && info.st_ino != log->inode)
        *log = (struct followed_log){log->path, info.st_ino, 0};
    fseeko(file, log->shown, SEEK_SET);
    for (size_t size; (size = fread(bytes, 1, sizeof bytes, file)); log->shown += size)
        fwrite(bytes, 1, size, stdout);
    fclose(file);
    return true;
}

void tail_show(struct tail *tail)
{
    for (size_t i = 0; i < tail->count && show(&tail->logs[i]);)
        i++;
    fflush(stdout);
}

void tail_clear(struct tail *tail)
{
    for (size_t i = 0; i < tail->count; i++)
        free(tail->logs[i].path);
    free(tail->logs);
    *tail = (struct tail){0};
}
