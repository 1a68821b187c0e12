/* relay.h: passing the launcher's output on unchanged, with a copy for the run's log. */
#ifndef RANKWISE_LAUNCH_DRIVER_RELAY_H
#define RANKWISE_LAUNCH_DRIVER_RELAY_H

#include <stdbool.h>

struct writer;

enum { RELAY_STREAMS = 2 }; /* stdout and stderr */

struct relay {
    int inputs[RELAY_STREAMS];  /* to poll; -1 once ended */
    int writers[RELAY_STREAMS]; /* the launcher's ends; -1 where it is to have our own stream */
    struct writer *log;
    bool muted;       /* the terminal is in use, so output goes to the log alone */
    bool lost_output; /* it could not be written */
};

/* With no LOG, nothing is relayed. */
void relay_open(struct relay *relay, struct writer *log);
void relay_close_writers(struct relay *relay);
/* Pass on what is waiting. Returns whether there was anything. */
bool relay_pump(struct relay *relay);
void relay_close(struct relay *relay);

#endif
