#include "jobs/runner/collect.h"

#include "common/error.h"
#include "common/layout.h"
#include "common/process.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

void runner_collect(const char *folder, int output)
{
    struct error err;
    char *path = layout_find("bin/collect-job", &err);
    char *argv[] = {path, (char *)folder, output == COLLECT_UNSEEN ? "--quiet" : NULL, NULL};
    /* A job that is being cancelled may get more signals, which are not meant for this. */
    sigset_t all;
    sigfillset(&all);
    struct process_setup setup = {.out = output == STDOUT_FILENO ? 0 : output, .blocked = &all};
    fflush(stdout);
    pid_t pid = path ? process_start(argv, &setup) : -1;
    if (pid < 0)
        warnx("collect-job did not start, so %s has no report", folder);
    else
        process_wait(pid);
    free(path);
}
