#include "analysis/profile/profile.h"
#include "common/text.h"
#include "output/verdict/wording.h"

#include <string.h>

static const char *cause_of(const char *kind)
{
    if (strcmp(kind, "mpi_truncated") == 0)
        return "a message was larger than its receive";
    if (strcmp(kind, "mpi_buffer_fault") == 0)
        return "MPI faulted in the buffer of a pending request";
    if (strstr(kind, "_mismatch"))
        return "the sizes in a collective differ";
    return strcmp(kind, "mpi_request_leak") == 0 ? "MPI ran out of requests, which this line leaks"
                                                 : "MPI ran out of handles, which this line leaks";
}

void word_mpi_misuse(const struct wording *wording)
{
    enum { MOST_SHOWN = 5 };
    const struct finding *cause = wording->ruling->detail;
    const struct profile *profile = wording->verdict->profile;
    if (cause) {
        wording_cause(wording, "%s", cause_of(cause->kind));
        wording_detail(wording, "%s", cause->text);
    }
    size_t count = 0;
    for (size_t i = 0; i < profile->finding_count; i++) {
        const struct finding *finding = &profile->findings[i];
        if (finding != cause && text_starts_with(finding->kind, "mpi_") && count++ < MOST_SHOWN)
            wording_detail(wording, "%s", finding->text);
    }
    if (count > MOST_SHOWN)
        wording_detail(wording, "merge-profiles shows %zu more findings on the use of MPI.",
                       count - MOST_SHOWN);
}
