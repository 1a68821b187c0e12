#include "analysis/misuse/local.h"

#include <inttypes.h>

/* A program may well hold a few handles for each rank, so a pile is `pile` more than that. */
enum { HELD_FOR_EACH_RANK = 4 };

static const struct {
    const char *kind, *one, *many;
    uint64_t pile;
} kinds[HANDLE_KINDS] = {
    [HANDLE_REQUEST] = {"mpi_request_leak", "request", "requests", 10000},
    [HANDLE_PERSISTENT] = {"mpi_request_leak", "persistent request", "persistent requests", 10000},
    [HANDLE_COMM] = {"mpi_communicator_leak", "communicator", "communicators", 200},
    [HANDLE_WINDOW] = {"mpi_window_leak", "window", "windows", 200},
    [HANDLE_FILE] = {"mpi_file_leak", "file", "files", 200},
    [HANDLE_TYPE] = {"mpi_type_leak", "datatype", "datatypes", 1000},
    [HANDLE_GROUP] = {"mpi_group_leak", "group", "groups", 1000},
    [HANDLE_OP] = {"mpi_operator_leak", "operator", "operators", 1000},
    [HANDLE_INFO] = {"mpi_info_leak", "info object", "info objects", 1000},
};

static uint64_t pile_of(const struct view *view, enum handle_kind kind)
{
    /* MPICH has only about 2,000 of these, however large the job. */
    bool is_scarce = kind == HANDLE_COMM || kind == HANDLE_WINDOW || kind == HANDLE_FILE;
    return kinds[kind].pile + (is_scarce ? 0 : HELD_FOR_EACH_RANK * (uint64_t)view->rank.ranks);
}

static bool is_worth_telling(const struct view *view, enum handle_kind kind, uint64_t count)
{
    bool all_count = kind == HANDLE_REQUEST || checks_flags(view) & CHECKS_STRICT;
    return count && count <= INT64_MAX &&
           ((all_count && has_finished(view)) || count >= pile_of(view, kind));
}

/* A rank that was stopped may be waiting for all of them. */
static bool is_awaited(const struct view *view, const struct origin_record *origin)
{
    VIEW_EACH (view, request, request)
        if (request->started.call && request->started.site == origin->site && !request->awaited_by)
            return false;
    return !has_finished(view);
}

static void report(struct reports *reports, const struct view *view,
                   const struct origin_record *origin, enum handle_kind kind, uint64_t count,
                   const char *doubt)
{
    struct call_site site = call_site_of(reports->symbols, view, origin->site, origin->call);
    /* Libraries keep a few to the end, and their users can do nothing about it. */
    bool is_minor = kind != HANDLE_REQUEST && count < pile_of(view, kind) && site.frame &&
                    !site.frame->line && frame_is_installed(site.frame);
    reports_add(reports, is_minor ? ONLY_A_NOTE : kinds[kind].kind, view->rank.rank, site, NO_SITE,
                "On " RANKS ", %" PRIu64 " %s made by the %s%s %s never %s.", count,
                count == 1 ? kinds[kind].one : kinds[kind].many, CALL_AT(site), doubt,
                count == 1 ? "was" : "were",
                kind == HANDLE_REQUEST ? "completed by a wait or test"
                : kind == HANDLE_FILE  ? "closed"
                                       : "freed");
}

/* Some waits for requests that finished at once are of no known line, so LEFT of them may belong to
 * any of several. */
static void report_unplaced(struct reports *reports, const struct view *view, uint64_t left)
{
    const struct origin_record *most = NULL, *equal = NULL;
    int count = 0, equal_count = 0;
    VIEW_EACH (view, origin, origin) {
        count += origin->at_once > 0;
        if (origin->at_once && (!most || origin->at_once > most->at_once))
            most = origin;
        if (origin->at_once == left && !equal_count++)
            equal = origin;
    }
    if (most)
        report(reports, view, equal ? equal : most, HANDLE_REQUEST,
               left + (equal ? equal : most)->live,
               count == 1 || equal_count == 1 ? ""
                                              : ", or by another line whose sends finish at once,");
}

void leaks_add_rank(struct reports *reports, const struct view *view)
{
    bool are_requests_sure = !(checks_flags(view) & CHECKS_REQUESTS_UNSURE);
    uint64_t unplaced = VIEW_RECORDS(view, checks)->at_once_unplaced, at_once = 0;
    VIEW_EACH (view, origin, origin) {
        enum handle_kind kind = origin->kind;
        uint64_t count = origin->live + (unplaced ? 0 : origin->at_once);
        at_once += origin->at_once;
        if (!count || kind >= HANDLE_KINDS || (kind == HANDLE_REQUEST && !are_requests_sure))
            continue;
        if (kind == HANDLE_REQUEST && mpi_call_info(origin->call)->traits & IS_PERSISTENT)
            kind = HANDLE_PERSISTENT;
        if (is_worth_telling(view, kind, count) &&
            (kind != HANDLE_REQUEST || count > origin->live || !is_awaited(view, origin)))
            report(reports, view, origin, kind, count, "");
    }
    if (unplaced && at_once > unplaced && are_requests_sure &&
        is_worth_telling(view, HANDLE_REQUEST, at_once - unplaced))
        report_unplaced(reports, view, at_once - unplaced);
    /* A persistent request that was started and never waited for. */
    VIEW_EACH (view, request, request) {
        if (!are_requests_sure || !has_finished(view))
            break;
        if (!request->started.call ||
            !(mpi_call_info(request->started.call)->traits & IS_PERSISTENT))
            continue;
        struct call_site site =
            call_site_of(reports->symbols, view, request->started.site, request->started.call);
        reports_add(reports, "mpi_request_leak", view->rank.rank, site, site,
                    "On " RANKS
                    ", the request of the %s was started, and never completed by a wait "
                    "or test.",
                    CALL_AT(site));
    }
}
