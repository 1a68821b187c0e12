/* Runs that ended by themselves, well or badly. */
#include "output/verdict/wording.h"

#include "analysis/profile/profile.h"
#include "common/signal_name.h"
#include "common/text.h"

#include <signal.h>
#include <stdlib.h>

void word_checkpoint(const struct wording *wording)
{
    fputs("the job stopped at a checkpoint, to be continued (exit status 75)", wording->out);
}

void word_launcher_killed(const struct wording *wording)
{
    int signal = wording->evidence->launcher_status - 128;
    bool is_known = signal > 0 && signal <= SIGSYS;
    fprintf(wording->out, "the launcher %s%s, and its ranks ended without it",
            is_known ? "was killed by " : "died", is_known ? signal_name(signal).text : "");
}

void word_finished(const struct wording *wording)
{
    FILE *out = wording->out;
    const struct verdict *verdict = wording->verdict;
    const struct evidence *evidence = wording->evidence;
    size_t count = verdict->profile ? evidence->endings.count : 0;
    struct rankset unsaved = {0};
    EACH_ENDING (&evidence->endings, ending)
        if (ending_is_unknown(ending))
            rankset_add(&unsaved, ending->rank);
    if (unsaved.range_count) {
        fputs("the job exited with status 0, but the end of ", out);
        put_ranks(out, &unsaved);
        fputs(" was not saved, so the profile is incomplete", out);
        rankset_clear(&unsaved);
        return;
    }
    if (count == 0 && evidence->launcher_status == 0)
        fputs("the job exited with status 0, but no rank left a record that can be read", out);
    else if (count == 0)
        fputs("no rank left a record", out);
    else if (evidence->missing.range_count)
        fprintf(out, "%zu of %d ranks finished normally, and the others left no record", count,
                verdict->ranks);
    else if (count == 1)
        fputs("the program finished normally", out);
    else
        fprintf(out, "all %zu ranks finished normally", count);
    if (verdict->profile && verdict->outcome == OUTCOME_OK)
        fprintf(out, " in %s", text_seconds(verdict->profile->wall_s.max).text);
    if (evidence->launcher_status > 0)
        fprintf(out, ", %s the job exited with status %d", count ? "but" : "and",
                evidence->launcher_status);
    if (verdict->outcome != OUTCOME_OK)
        put_error_message(out, &evidence->log);
}
