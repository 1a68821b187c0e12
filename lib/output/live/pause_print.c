#include "output/live/pause_print.h"

#include "common/memory.h"
#include "common/text.h"
#include "output/stacks/stacks_print.h"

#include <err.h>
#include <stdlib.h>

void snapshot_warn(const struct snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->refusals.count; i++)
        warnx("%s", snapshot->refusals.items[i]);
    if (snapshot->unanswered.range_count) {
        char *ranks = rankset_phrase(&snapshot->unanswered);
        warnx("no answer from %s; their stacks are from the last time that the profile was saved",
              ranks);
        free(ranks);
    }
}

void snapshot_print_locals(FILE *out, const struct snapshot *snapshot, const struct target *target)
{
    struct rank_locals *all;
    size_t count = snapshot_locals(&all, snapshot, target);
    const char *noun = snapshot->by_pid ? "pid" : "rank";
    for (size_t i = 0; i < count; i++) {
        const struct paused_thread *example = all[i].thread;
        fprintf(out, "\nLocals of %s %d:\n", noun, example->rank);
        for (size_t line = 0; line < all[i].lines.count; line++)
            fprintf(out, "  %s\n", all[i].lines.items[line]);
        if (all[i].unreachable)
            warnx("no locals of %s %d: run this on its node, %s", noun, example->rank,
                  example->host);
        else if (!all[i].lines.count)
            warnx("no locals of %s %d: %s", noun, example->rank,
                  all[i].error ? all[i].error : "its code was built without -g");
    }
    locals_free(all, count);
}

void tally_print(FILE *out, const struct tally *tally, struct symbols *symbols)
{
    enum { MOST_LINES = 30 };
    fprintf(out, "%zu stacks from %zu pauses\n\n%9s %12s %9s  %s\n", tally->stacks, tally->pauses,
            "On stack", "95% range", "Innermost", "Line");
    size_t shown = 0;
    for (const struct tally_line *line = tally->lines;
         line < tally->lines + tally->line_count && shown++ < MOST_LINES; line++) {
        struct estimate estimate = line->estimate;
        const char *source = symbols_source(symbols, &line->frame, 0);
        char *phrase = frame_phrase(&line->frame), *text = xstrndup(source ? source : "", 200);
        fprintf(out, "%8.0f%% %4.0f to %3.0f%% %8.0f%%  %s%s%.60s\n", 100 * estimate.share,
                100 * estimate.low, 100 * estimate.high,
                100 * (double)line->innermost / (double)tally->stacks, phrase, source ? "   " : "",
                text_trim(text));
        free(text);
        free(phrase);
    }
}

json_t *tally_json(const struct tally *tally)
{
    json_t *lines = json_array();
    for (const struct tally_line *line = tally->lines; line < tally->lines + tally->line_count;
         line++) {
        struct estimate estimate = line->estimate;
        json_t *entry = frame_json(&line->frame);
        json_object_update_new(entry, json_pack("{sf sf sf sf}", "share", estimate.share, "low",
                                                estimate.low, "high", estimate.high, "innermost",
                                                (double)line->innermost / (double)tally->stacks));
        json_array_append_new(lines, entry);
    }
    return json_pack("{sI sI so}", "pauses", (json_int_t)tally->pauses, "stacks",
                     (json_int_t)tally->stacks, "lines", lines);
}
