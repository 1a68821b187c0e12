/* catalogue.h: known messages, from share/messages.yaml and the files that a site or user adds.
 * share/doc/reference/messages.md describes the format. Not thread-safe. */
#ifndef RANKWISE_ANALYSIS_LOGS_CATALOGUE_H
#define RANKWISE_ANALYSIS_LOGS_CATALOGUE_H

#include "analysis/logs/expression.h"

#include <stddef.h>

/* What sort of trouble a message tells of. */
enum message_kind {
    MESSAGE_UNKNOWN,
    MESSAGE_INPUT,     /* the program refused its input, or lacks a file: no crash */
    MESSAGE_NUMERICAL, /* the calculation diverged */
    MESSAGE_MEMORY,    /* there was too little */
    MESSAGE_HEAP,      /* the heap was damaged earlier, so the frame that noticed is not at fault */
    MESSAGE_BUG,
    MESSAGE_SETUP,  /* the build, the modules or the way of launching */
    MESSAGE_SYSTEM, /* a disk, the network or a node: no rank is to blame */
    MESSAGE_PEER,   /* another process went away, and its end is the cause */
};

enum message_role {
    LINE_FATAL, /* the program ends with it */
    LINE_ERROR, /* the program may go on after it */
    LINE_HINT,  /* explains a message that has these words, but does not make a line one */
    LINE_PLACE, /* says where the message near it arose */
    LINE_NOISE, /* is never the cause */
};

/* Any pointer but `pattern` may be NULL. In the strings, $1 to $9 stand for the pattern's groups.
 */
struct known_message {
    struct expression *pattern;
    struct expression *after;        /* one of the few lines before it must match */
    struct expression *more, *until; /* the lines that follow belong to it while, or until */
    int most_lines;                  /* of those */
    enum message_role role;
    enum message_kind kind;
    const char *source, *quote, *joint, *meaning, *advice, *function, *file, *line, *rank;
};

/* Put the messages in the file at PATH before all the others. A bad file adds none. */
int catalogue_add(const char *path, struct error *err);
/* Why a file was left out when the catalogue was loaded, with its name and line; NULL past the
 * last. This never loads it. */
const char *catalogue_problem(size_t index);
/* Every message, the user's first; NULL past the last. The first call loads the catalogue. */
const struct known_message *catalogue_message(size_t index);
/* Free it. The next use loads it again. */
void catalogue_forget(void);

#endif
