/* stop_state.h: the steps by which a node stops its ranks. No rank is ended until every node has
 * recorded where its ranks were. share/doc/internals/stop-protocol.md has the diagram. */
#ifndef RANKWISE_LAUNCH_AGENT_STOP_STATE_H
#define RANKWISE_LAUNCH_AGENT_STOP_STATE_H

#include <stdbool.h>

enum stop_state {
    NODE_RUNNING,
    NODE_RECORDING,  /* it saves its ranks' stacks, and has their debuggers log theirs */
    NODE_RECORDED,   /* its heartbeat says so, and it waits for the other nodes */
    NODE_COLLECTING, /* only the node that gave the order: it gets the verdict, then says to end */
    NODE_ENDING,     /* it signals its ranks, and lets a failing one go */
};

struct stop_facts {
    bool ordered;    /* a stop was ordered, here or elsewhere */
    bool gave_order; /* by this node */
    bool awaits_debugger;
    bool all_recorded;
    bool end_ordered;
    bool attended; /* a person is at a debugger, and the deadlines are lifted for them */
    bool by_signal;
    double elapsed_s; /* since it heard the order */
    double answer_s;  /* the time in which a live node answers an order */
};

enum { DEBUGGER_TIMEOUT_S = 30 }; /* gdb may have gigabytes of symbols to read */

/* The state after STATE, which is STATE itself while the node must wait. */
enum stop_state stop_next_state(enum stop_state state, const struct stop_facts *facts);

#endif
