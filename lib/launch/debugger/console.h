/* console.h: a person's way to a rank's gdb or gdbserver. No port is opened: the rank's supervisor
 * hands a descriptor to a process of the same user on its node, which srun or ssh puts there. */
#ifndef RANKWISE_LAUNCH_DEBUGGER_CONSOLE_H
#define RANKWISE_LAUNCH_DEBUGGER_CONSOLE_H

#include <stdbool.h>
#include <stdint.h>

struct error;
struct rankset;

struct console {
    int tool_end, user_end, listener;
};

/* Make a terminal, or else a socket, for RANK's tool, and announce it in the run's FOLDER. */
int console_open(struct console *console, bool terminal, const char *folder, int32_t rank,
                 struct error *err);
/* Serve those who wait at the listener. */
void console_serve(const struct console *console);

/* Join our stdin and stdout to RANK's tool until either ends. Waits for the rank to start. */
int console_join(const char *folder, int32_t rank, struct error *err);

/* A tmux server of our own, with a pane that joins each of RANKS. */
struct panes {
    char *folder, *socket;
};
int panes_open(struct panes *panes, const char *run_folder, const struct rankset *ranks,
               struct error *err);
/* Add a window that follows the job's output. The server then lasts until panes_close. */
int panes_show_output(const struct panes *panes, const char *run_folder, struct error *err);
/* The command that shows them, for the caller to free. */
char **panes_viewer(const struct panes *panes);
void panes_close(struct panes *panes); /* accepts a zeroed struct */

#endif
