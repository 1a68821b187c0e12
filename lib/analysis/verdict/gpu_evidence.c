#include "analysis/verdict/gpu_evidence.h"

#include "analysis/symbols/gpu_site.h"
#include "common/memory.h"
#include "rundir/records/view.h"

#include <stdlib.h>
#include <string.h>

static const double long_wait_s = 1;

static struct gpu_event_seen describe(struct symbols *symbols, const struct view *view,
                                      uint32_t site, struct gpu_launch launch)
{
    const struct gpu_site_record *record = VIEW_GET(view, gpu_site, site);
    const char *call = record ? view_text(view, record->call) : "";
    return (struct gpu_event_seen){
        .rank = view->rank.rank,
        .call = *call ? symbols_string(symbols, call + strspn(call, "_")) : NULL,
        .called_at = gpu_site_frame(symbols, view, site),
        .kernel = gpu_kernel_name(symbols, view, launch.site, launch.kernel),
        .launched_at = gpu_site_frame(symbols, view, launch.site),
        .is_certain = launch.is_certain,
    };
}

void gpu_evidence_add(struct gpu_evidence *evidence, struct symbols *symbols,
                      const struct view *view)
{
    const struct gpu_state_record *state = VIEW_GET(view, gpu_state, 1);
    if (!state)
        return;
    if (state->error) {
        struct gpu_event_seen *seen = APPEND(evidence->errors, evidence->error_count);
        *seen = describe(symbols, view, state->error_site, state->failed);
        seen->error = state->error;
    }
    const struct gpu_thread_record *longest = NULL;
    VIEW_EACH (view, gpu_thread, thread)
        if (thread->site && (!longest || thread->entered < longest->entered))
            longest = thread;
    const struct gpu_site_record *site = longest ? VIEW_GET(view, gpu_site, longest->site) : NULL;
    if (!site || view_seconds_since(view, longest->entered) < long_wait_s)
        return;
    bool awaits_itself = site->kind == GPU_CALL_LAUNCH && state->flags & GPU_BLOCKING;
    struct gpu_event_seen *seen = APPEND(evidence->waits, evidence->wait_count);
    *seen =
        describe(symbols, view, longest->site,
                 awaits_itself ? (struct gpu_launch){longest->site, 0, true} : state->unfinished);
    seen->wait_s = view_seconds_since(view, longest->entered);
}

void gpu_evidence_clear(struct gpu_evidence *evidence)
{
    free(evidence->errors);
    free(evidence->waits);
    *evidence = (struct gpu_evidence){0};
}
