#include "output/verdict/wording.h"

#include "common/signal_name.h"

void word_unrecorded_crash(const struct wording *wording)
{
    fprintf(wording->out,
            "a process that left no record, such as one from MPI_Comm_spawn, crashed: the launcher "
            "says %s",
            signal_name(wording->evidence->log.fatal_signal).text);
}
