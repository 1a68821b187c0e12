/* tmux runs as a server of our own, so that the user's sessions and key bindings are left alone. */
#include "launch/debugger/console.h"

#include "common/error.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/rankset.h"
#include "rundir/folder/files.h"

#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_S = 60, MOST_PANES = 64 };

/* Runs WORDS as a tmux command. It is silent when all is well. */
static int tmux(const struct panes *panes, const char *const *words, struct error *err)
{
    struct words command = {0};
    words_append(&command, "tmux", "-S", panes->socket, "-f", "/dev/null", NULL);
    words_append_argv(&command, (char *const *)words);
    char *message = process_output(command.items, TIMEOUT_S);
    int result = !message   ? error_set(err, "tmux: not found; install it, or load its module")
                 : *message ? error_set(err, "tmux: %.*s", (int)strcspn(message, "\n"), message)
                            : 0;
    free(message);
    words_clear(&command);
    return result;
}

#define TMUX(panes, err, ...) tmux(panes, (const char *const[]){__VA_ARGS__, NULL}, err)

static int add_pane(const struct panes *panes, const char *run_folder, int32_t rank, bool first,
                    struct error *err)
{
    char *self = realpath("/proc/self/exe", NULL), *which = xasprintf("--ranks=%d", rank);
    int result = first
                     ? TMUX(panes, err, "new-session", "-d", "-s", "ranks", "-n", "gdb", "-x",
                            "200", "-y", "100", self, "--connect", run_folder, which)
                     : TMUX(panes, err, "split-window", "-d", "-t", "ranks:gdb", self, "--connect",
                            run_folder, which, ";", "select-layout", "-t", "ranks:gdb", "tiled");
    free(self);
    free(which);
    return result;
}

static int configure(const struct panes *panes, struct error *err)
{
    const char *keys = "F2: typing to #{?pane_synchronized,ALL,one} | F3: next rank"
                       "#{?#{==:#{session_windows},1},, | F4: output}";
    return TMUX(panes, err, "set", "-g", "mouse", "on", ";", "bind", "-n", "F2", "setw",
                "synchronize-panes", ";", "bind", "-n", "F3", "select-pane", "-t", ":.+", ";",
                "bind", "-n", "F4", "next-window", ";", "set", "-g", "status-right-length", "80",
                ";", "set", "-g", "status-right", keys, ";", "setw", "-t", "ranks:gdb",
                "synchronize-panes", "on");
}

int panes_open(struct panes *panes, const char *run_folder, const struct rankset *ranks,
               struct error *err)
{
    if (rankset_size(ranks) > MOST_PANES)
        return error_set(err, "at most %d ranks fit in panes; choose fewer", MOST_PANES);
    /* Not under $TMPDIR, since a socket's path must be short. */
    char folder[] = "/tmp/rankwise-XXXXXX";
    if (!mkdtemp(folder))
        return error_system(err, "%s", folder);
    *panes = (struct panes){xstrdup(folder), xasprintf("%s/tmux", folder)};
    unsetenv("TMUX");

    int result = 0;
    int32_t first = rankset_next(ranks, -1);
    for (int32_t rank = first; result == 0 && rank >= 0; rank = rankset_next(ranks, rank))
        result = add_pane(panes, run_folder, rank, rank == first, err);
    if (result == 0 && configure(panes, err) == 0)
        return 0;
    panes_close(panes);
    return -1;
}

int panes_show_output(const struct panes *panes, const char *run_folder, struct error *err)
{
    char *log = xasprintf("%s/" RUNFILE_OUTPUT, run_folder);
    int result =
        TMUX(panes, err, "new-window", "-d", "-n", "output", "tail", "-n", "200", "-F", log);
    free(log);
    return result;
}

char **panes_viewer(const struct panes *panes)
{
    struct words command = {0};
    words_append(&command, "tmux", "-S", panes->socket, "attach", NULL);
    return command.items;
}

void panes_close(struct panes *panes)
{
    struct error ignored;
    if (!panes->folder)
        return;
    TMUX(panes, &ignored, "kill-server");
    file_remove_tree(panes->folder, &ignored);
    free(panes->folder);
    free(panes->socket);
    *panes = (struct panes){0};
}
