/* control.h: a debugger's control file, in gdb's language or dbx's, as commands for gdb. */
#ifndef RANKWISE_LAUNCH_DEBUGGER_CONTROL_H
#define RANKWISE_LAUNCH_DEBUGGER_CONTROL_H

#include "common/words.h"

struct error;

/* A command word that we do not know, but gdb may. */
struct control_word {
    char *word;
    int line;
};

/* A zeroed struct is the empty file. */
struct control {
    char **commands; /* each is one line, or a whole block with its `end`; all end in a newline */
    size_t command_count;
    bool runs;              /* it starts the program */
    struct words arguments; /* those of its `run` */
    struct control_word *unknown_words;
    size_t unknown_count;
};

/* Translate TEXT, which is changed. Errors begin "NAME:LINE: ". */
int control_parse(struct control *control, char *text, const char *name, struct error *err);
/* Have GDB confirm that it knows each unknown word. */
int control_check(const struct control *control, const char *gdb, const char *name,
                  struct error *err);
void control_clear(struct control *control);

/* The gdb lines for the dbx command WORD, with REST after it, in *GDB for the caller to free.
 * Returns 0 if it is not dbx's own, 1 if it is, and -1 if it is malformed. */
int dbx_translate(const char *word, char *rest, char **gdb, struct error *err);

#endif
