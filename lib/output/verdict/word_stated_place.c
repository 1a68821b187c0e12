#include "output/verdict/wording.h"

#include "analysis/verdict/order.h"

void word_stated_place(const struct wording *wording)
{
    /* The text on a rank's own failure has the message and the line already. */
    if (fault_of(wording->ruling->ending))
        return;
    wording_detail(wording, "%s", wording->verdict->text);
    wording_cause(wording, "%s", wording->evidence->log.error_message);
}
