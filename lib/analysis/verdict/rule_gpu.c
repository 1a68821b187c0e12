/* Kernels that failed or never ended. The host meets either later and at another line, so the
 * kernel's line, or else that of its launch, takes the place of the host's. */
#include "analysis/verdict/rule_gpu.h"

#include "analysis/verdict/rules.h"
#include "common/file.h"
#include "common/memory.h"
#include "common/words.h"
#include "rundir/folder/files.h"

#include <stdlib.h>
#include <string.h>

/* The rank that failed first is told of, or else the lowest. */
static bool comes_before(const struct verdict *verdict, int32_t rank, int32_t other)
{
    return other < 0 || rank == verdict->first_rank ||
           (other != verdict->first_rank && rank < other);
}

static void read_log(struct gpu_fault_ruling *found, struct verdict *verdict, int32_t rank,
                     bool is_sanitizers)
{
    const char *ending = is_sanitizers ? RUNFILE_SANITIZER_LOG : RUNFILE_GDB_LOG;
    char *text = evidence_read_log(&verdict->evidence, rank, ending);
    if (!text)
        return;
    bool saw_cuda = !strstr(text, "before first instrumented API call");
    struct kernel_error error;
    bool has_error =
        (is_sanitizers ? sanitizer_log_parse : cuda_gdb_log_parse)(&error, verdict->symbols, text);
    free(text);
    if (has_error || is_sanitizers)
        rankset_add(has_error ? &found->ranks : saw_cuda ? &found->clean : &found->unchecked, rank);
    if (!has_error || !comes_before(verdict, rank, found->rank)) {
        stack_clear(&error.stack);
        return;
    }
    stack_clear(&found->logged.stack);
    found->logged = error;
    found->rank = rank;
    found->tool = is_sanitizers ? "compute-sanitizer" : "cuda-gdb";
    found->log_ending = ending;
}

static void read_logs(struct gpu_fault_ruling *found, struct verdict *verdict)
{
    struct words names = {0};
    file_list(&names, verdict->folder, "[0-9]*" RUNFILE_SANITIZER_LOG);
    for (size_t i = 0; i < names.count; i++) {
        long rank = strtol(names.items[i], NULL, 10);
        if (rank < RANK_LIMIT)
            read_log(found, verdict, (int32_t)rank, true);
    }
    words_clear(&names);
    for (int32_t rank = -1; (rank = rankset_next(&verdict->evidence.debugged, rank)) >= 0;)
        read_log(found, verdict, rank, false);
    if (!found->tool)
        return;
    found->group = verdict_add_stack(verdict, found->rank, ROLE_FAULT, &found->logged.stack);
    found->where = stack_where(&found->group->stack);
}

static void take_returned(struct gpu_fault_ruling *found, const struct verdict *verdict)
{
    const struct gpu_evidence *gpu = &verdict->evidence.gpu;
    for (int fatal = 1; fatal >= 0 && !found->returned; fatal--)
        for (size_t i = 0; i < gpu->error_count; i++) {
            const struct gpu_event_seen *error = &gpu->errors[i];
            if (gpu_error_is_fatal(error->error) != fatal)
                continue;
            rankset_add(&found->ranks, error->rank);
            if (comes_before(verdict, error->rank, found->rank)) {
                found->returned = error;
                found->rank = error->rank;
                found->where = error->is_certain ? error->launched_at : NULL;
            }
        }
}

/* A program may cope with a launch that was refused, but with no other failure. */
static void blame(struct gpu_fault_ruling *found, struct verdict *verdict)
{
    bool is_fatal =
        found->tool ? found->logged.is_fatal : gpu_error_is_fatal(found->returned->error);
    if (verdict->outcome == OUTCOME_OK)
        found->role = found->tool || is_fatal ? GPU_ONLY_FAULT : GPU_SURVIVED;
    else
        found->role = is_fatal && found->rank == verdict->first_rank ? GPU_CAUSE : GPU_EARLIER;
    if (found->where && found->role <= GPU_CAUSE)
        verdict->where = found->where;
    if (found->role != GPU_ONLY_FAULT)
        return;
    verdict->outcome = OUTCOME_FAILED;
    verdict->first_rank = found->rank;
    rankset_add_all(&verdict->at_fault, &found->ranks);
}

static void release_fault(void *detail)
{
    struct gpu_fault_ruling *found = detail;
    stack_clear(&found->logged.stack);
    rankset_clear(&found->ranks);
    rankset_clear(&found->clean);
    rankset_clear(&found->unchecked);
    free(found);
}

bool rule_gpu_fault(struct verdict *verdict, struct ruling *ruling)
{
    struct gpu_fault_ruling *found = xcalloc(1, sizeof *found);
    *ruling = (struct ruling){.detail = found, .release = release_fault};
    found->rank = -1;
    read_logs(found, verdict);
    if (!found->tool)
        take_returned(found, verdict);
    if (found->rank >= 0)
        blame(found, verdict);
    return found->rank >= 0 || found->clean.range_count || found->unchecked.range_count;
}

static void release_wait(void *detail)
{
    rankset_clear(&((struct gpu_wait_ruling *)detail)->ranks);
    free(detail);
}

bool rule_gpu_wait(struct verdict *verdict, struct ruling *ruling)
{
    const struct gpu_evidence *gpu = &verdict->evidence.gpu;
    /* A rank that waits while another fails is a bystander. */
    if (!gpu->wait_count || verdict->outcome < OUTCOME_HUNG)
        return false;
    struct gpu_wait_ruling *found = xcalloc(1, sizeof *found);
    *ruling = (struct ruling){.detail = found, .release = release_wait};
    const struct gpu_event_seen *chosen = gpu->waits, *end = gpu->waits + gpu->wait_count;
    for (const struct gpu_event_seen *wait = gpu->waits; wait < end; wait++)
        chosen = comes_before(verdict, wait->rank, chosen->rank) ? wait : chosen;
    for (const struct gpu_event_seen *wait = gpu->waits; wait < end; wait++)
        if (wait->call == chosen->call && wait->kernel == chosen->kernel &&
            wait->launched_at == chosen->launched_at)
            rankset_add(&found->ranks, wait->rank);
    found->wait = chosen;
    if (chosen->is_certain && chosen->launched_at && chosen->rank == verdict->first_rank)
        verdict->where = chosen->launched_at;
    return true;
}
