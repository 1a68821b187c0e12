#include "job/case_folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "job/attempt.h"
#include "job/job.h"
#include "job/script.h"
#include "job/steward.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

int case_folder_name_run(const char *sweep_folder, const char *name, struct run *run,
                         struct error *err)
{
    return run_choose(run, sweep_folder, name, NULL) < 0 ? error_system(err, "%s", sweep_folder)
                                                         : 0;
}

/* Nobody reads a new folder yet, so its files can do without the cost of a rename. Frees TEXT. */
static int write_new_file(const char *path, char *text, struct error *err)
{
    if (!text)
        return -1;
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);
    written = fd >= 0 && close(fd) == 0 && written;
    free(text);
    return written ? 0 : error_system(err, "writing %s", path);
}

static int write_pending(const struct job *job, const char *path, struct error *err)
{
    struct job_status status = {0};
    steward_name_status(job, &status);
    return write_new_file(path, record_status_text(&status), err);
}

/* All pending cases share one status file, since a link costs far less than a file. A status is
 * only ever replaced, never written in place. */
static int add_status(const struct job *job, const char *folder, char **pending, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, RECORD_STATUS);
    int result = 0;
    if (pending && !*pending) {
        *pending = file_temporary_name(folder);
        result = write_pending(job, *pending, err);
    }
    if (result == 0 && (!pending || link(*pending, path) < 0))
        result = write_pending(job, path, err);
    free(path);
    return result;
}

static int fill_new(const struct job *job, const char *folder, char **pending, struct error *err)
{
    char *path = xasprintf("%s/%s", folder, RECORD_CONFIG);
    int result = write_new_file(path, script_config_text(job->config, err), err);
    free(path);
    return result < 0 ? -1 : add_status(job, folder, pending, err);
}

int case_folder_prepare(const struct job *job, const struct run *run, bool resuming, char **pending,
                        struct error *err)
{
    if (mkdir(run->folder, 0777) == 0)
        return fill_new(job, run->folder, pending, err);
    if (errno != EEXIST)
        return error_system(err, "creating %s", run->folder);
    struct job_status status;
    record_read_status(run->folder, &status);
    if (status.state == JOB_PENDING)
        return 0;
    bool over = status.state == JOB_OK || status.state == JOB_FAILED;
    if (over || !(resuming || status.state == JOB_UNFINISHED || job_can_continue(job)))
        return attempt_retire(run, err) < 0 ? -1
                                            : case_folder_prepare(job, run, resuming, pending, err);
    status.state = JOB_PENDING;
    return record_write_status(run->folder, &status, err);
}
