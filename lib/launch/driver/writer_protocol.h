/* writer_protocol.h: the messages between the command and its writer. */
#ifndef RANKWISE_LAUNCH_DRIVER_WRITER_PROTOCOL_H
#define RANKWISE_LAUNCH_DRIVER_WRITER_PROTOCOL_H

#include "launch/driver/writer.h"

enum { COLLECT_TIMEOUT_S = 60, AGENTS_TIMEOUT_S = 2 };

/* Output follows in the same message. */
struct request {
    enum { ASK_LOG, ASK_STOP, ASK_SIGNAL, ASK_FINISH } kind;
    int32_t number; /* the signal, or the launcher's status */
};

struct reply {
    enum {
        REPLY_CLAIMED, /* `number` is whether there is a folder */
        REPLY_CANNOT_ORDER,
        REPLY_LAUNCHER_HANGS,
        REPLY_WAITING, /* for the nodes, so the status will be late */
        REPLY_STATUS,
        REPLY_TEXT,
    } kind;
    int32_t number;
    union {
        struct run run;
        char text[PATH_MAX];
    };
};

_Noreturn void writer_serve(int socket, const struct writer_settings *settings);

#endif
