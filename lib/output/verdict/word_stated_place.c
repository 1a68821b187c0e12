#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"

#include <string.h>

void word_stated_place(const struct wording *wording)
{
    const struct job_log *log = &wording->evidence->log;
    fputs(wording->verdict->text, wording->out);
    /* The sentence on a rank's own failure has quoted the message already. */
    if (fault_of(wording->ruling->ending)) {
        fputs("; the log names", wording->out);
    } else {
        put_error_message(wording->out, log);
        fputs(" at", wording->out);
    }
    fprintf(wording->out, " %s:%d", basename(log->place.file), log->place.line);
}
