#include "launch/agent/stop_state.h"

static bool waits_for_debugger(const struct stop_facts *facts)
{
    return facts->awaits_debugger &&
           (facts->attended ? !facts->by_signal : facts->elapsed_s < DEBUGGER_TIMEOUT_S);
}

/* A node may have died, the one that gave the order among them. */
static bool is_overdue(const struct stop_facts *facts)
{
    return !facts->attended && facts->elapsed_s > facts->answer_s + DEBUGGER_TIMEOUT_S;
}

enum stop_state stop_next_state(enum stop_state state, const struct stop_facts *facts)
{
    switch (state) {
    case NODE_RUNNING:
        return facts->ordered ? NODE_RECORDING : state;
    case NODE_RECORDING:
        return waits_for_debugger(facts) ? state : NODE_RECORDED;
    case NODE_RECORDED:
        if (facts->gave_order)
            return facts->all_recorded || is_overdue(facts) ? NODE_COLLECTING : state;
        return facts->end_ordered || is_overdue(facts) ? NODE_ENDING : state;
    case NODE_COLLECTING:
    case NODE_ENDING:
        break;
    }
    return NODE_ENDING;
}
