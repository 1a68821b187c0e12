#include "launch/supervisor/program.h"

#include "common/memory.h"
#include "rundir/folder/access.h"
#include "rundir/folder/files.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void send_to_file(int fd, const struct run *run, int32_t rank, const char *ending)
{
    char *name = xasprintf("%d%s", rank, ending);
    int file = run_file_create(run->folder, name, O_WRONLY | O_APPEND);
    if (file < 0) {
        warn("%s/%s", run->folder, name);
    } else {
        dup2(file, fd);
        close(file);
    }
    free(name);
}

void program_prepare(const struct supervision *how, const struct run *run)
{
    char *out = xstrndup(run->folder, strlen(run->folder) - strlen(run->name));
    setenv("RANKWISE_OUT", out, 1);
    setenv("RANKWISE_RUN", run->name, 1);
    /* A requeued job names the folder that has its checkpoints. */
    setenv("RANKWISE_RUN_DIR", run->folder, 0);
    unsetenv("RANKWISE_OWNER");
    free(out);

    struct rlimit core;
    if (how->core_files && getrlimit(RLIMIT_CORE, &core) == 0)
        setrlimit(RLIMIT_CORE, &(struct rlimit){core.rlim_max, core.rlim_max});
    if (how->split_output) {
        send_to_file(STDOUT_FILENO, run, how->agent.placement.rank, RUNFILE_STDOUT);
        send_to_file(STDERR_FILENO, run, how->agent.placement.rank, RUNFILE_STDERR);
    }
}

static void put_first(const char *variable, const char *item)
{
    const char *old = getenv(variable);
    char *value = old && *old ? xasprintf("%s:%s", item, old) : xstrdup(item);
    setenv(variable, value, 1);
    free(value);
}

static void add_preload(const char *path)
{
    /* LD_PRELOAD has no way to quote a blank, but LD_LIBRARY_PATH takes one as it is. */
    const char *name = strchr(path, ' ') ? strrchr(path, '/') + 1 : path;
    if (name != path) {
        char *folder = xstrndup(path, (size_t)(name - 1 - path));
        put_first("LD_LIBRARY_PATH", folder);
        free(folder);
    }
    put_first("LD_PRELOAD", name);
    /* A program built with ASan refuses to start behind another preload. */
    put_first("ASAN_OPTIONS", "verify_asan_link_order=0");
}

void program_become(char *const *argv, const char *preload)
{
    enum { EXIT_NOT_RUNNABLE = 126, EXIT_NOT_FOUND = 127 };
    if (preload)
        add_preload(preload);
    char pid[16];
    snprintf(pid, sizeof pid, "%d", getpid());
    setenv("RANKWISE_RANK_PID", pid, 1);
    execvp(argv[0], argv);
    /* srun and mpirun look in the working folder too. */
    if (errno == ENOENT && !strchr(argv[0], '/'))
        execv(argv[0], argv);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_RUNNABLE;
    warn("%s", argv[0]);
    _exit(status);
}
