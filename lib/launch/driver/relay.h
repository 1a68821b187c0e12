/* relay.h: passing the launcher's output on unchanged, and keeping its end in a log. */
#ifndef RANKWISE_LAUNCH_DRIVER_RELAY_H
#define RANKWISE_LAUNCH_DRIVER_RELAY_H

#include <stdbool.h>
#include <stddef.h>

enum { RELAY_STREAMS = 2 };

struct relay {
    int inputs[RELAY_STREAMS];  /* to poll, for stdout and stderr; -1 if unused or closed */
    int writers[RELAY_STREAMS]; /* what the launcher gets in their place; -1 to leave them be */
    bool muted;                 /* it only goes to the log */
    char *path;
    int log;
    size_t logged;
};

/* With a NULL FOLDER, or on any failure, the output is left alone. */
void relay_open(struct relay *relay, const char *folder);
/* Call once the launcher has the writers. */
void relay_close_writers(struct relay *relay);
/* Pass on what has come, without waiting for more. */
void relay_pump(struct relay *relay);
void relay_close(struct relay *relay);

#endif
