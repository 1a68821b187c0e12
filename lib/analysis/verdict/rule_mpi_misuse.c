/* A mistake in the use of MPI is often made far from where a rank fails. */
#include "analysis/profile/profile.h"
#include "analysis/verdict/rules.h"
#include "common/memory.h"
#include "common/text.h"
#include "rundir/records/mpi_calls.h"

#include <string.h>

static bool says_any(const char *text, const char *const *words)
{
    for (; text && *words; words++)
        if (strcasestr(text, *words))
            return true;
    return false;
}

/* The kind of leak that would make FIRST's call fail as it did, or NULL. */
static const char *leak_behind(const struct ending *first)
{
    static const char *const shortages[] = {"too many", "out of", "resource", "memory", "intern",
                                            "other",    "alloc",  "assert",   NULL};
    const struct backtrace *trace = first->backtrace;
    const struct mpi_call_info *info = mpi_call_info(first->call);
    if (!trace || !(says_any(trace->message, shortages) || trace->kind == CRASH_ASSERTION ||
                    (trace->kind == CRASH_MPI_ERROR && !(trace->message && *trace->message))))
        return NULL;
    if (info->kind == KIND_COMMUNICATOR || first->call == CALL_File_open ||
        (info->kind == KIND_WINDOW && info->traits & IS_COLLECTIVE))
        return "mpi_communicator_leak mpi_window_leak mpi_file_leak"; /* each takes a context id */
    if (text_starts_with(info->name, "MPI_Type_"))
        return "mpi_type_leak";
    if (strcasestr(info->name, "group"))
        return "mpi_group_leak";
    return info->kind >= KIND_SEND && info->kind <= KIND_COLLECTIVE ? "mpi_request_leak" : NULL;
}

static bool explains(const struct finding *finding, const struct ending *first)
{
    static const char *const truncation[] = {"truncat", "in status", "error code in", NULL};
    const char *leak = leak_behind(first), *kind = finding->kind;
    if (strcmp(kind, "mpi_collective_mismatch") == 0 || strcmp(kind, "mpi_size_mismatch") == 0)
        return mpi_call_info(first->call)->traits & IS_COLLECTIVE && first->backtrace &&
               says_any(first->backtrace->message, truncation);
    if (!rankset_has(&finding->ranks, first->rank))
        return false;
    if (strcmp(kind, "mpi_truncated") == 0)
        return first->backtrace && first->backtrace->kind == CRASH_MPI_ERROR;
    return strcmp(kind, "mpi_buffer_fault") == 0 || (leak && strstr(leak, kind));
}

bool rule_mpi_misuse(struct verdict *verdict, struct ruling *ruling)
{
    const struct ending *first = verdict_first(verdict);
    struct finding *any = NULL;
    for (size_t i = 0; verdict->profile && i < verdict->profile->finding_count; i++) {
        struct finding *finding = &verdict->profile->findings[i];
        if (!text_starts_with(finding->kind, "mpi_"))
            continue;
        any = any ? any : finding;
        if (!first || !ending_has_crashed(first) || !explains(finding, first))
            continue;
        /* Ranks that differ may do so at different lines, and the one that failed keeps its own. */
        if (rankset_has(&finding->ranks, first->rank) && finding->where != verdict->where) {
            verdict->where = finding->where;
            verdict->called = NULL;
        }
        *ruling = (struct ruling){.ending = first, .detail = finding};
        return true;
    }
    return any;
}
