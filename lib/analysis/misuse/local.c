#include "analysis/misuse/local.h"

#include "common/text.h"

#include <inttypes.h>

static void add_number(struct first_number *first, const struct view *view,
                       const struct misuse_record *record, struct call_site site)
{
    int64_t unix_ns = view_unix_ns(view, record->ticks);
    bool is_same_call = first->site.frame && first->instance == record->other_size;
    if (!is_same_call && first->site.frame && unix_ns >= first->unix_ns)
        return;
    if (!is_same_call)
        rankset_clear(&first->ranks);
    rankset_add(&first->ranks, view->rank.rank);
    if (!is_same_call || unix_ns < first->unix_ns)
        *first = (struct first_number){site,         first->ranks,
                                       unix_ns,      record->other_size,
                                       record->size, record->kind == MISUSE_NAN};
}

void local_end(struct reports *reports, struct first_number *first)
{
    if (!first->site.frame)
        return;
    struct report *report =
        reports_add(reports, first->is_nan ? "mpi_nan" : "mpi_infinity",
                    rankset_next(&first->ranks, -1), first->site, NO_SITE,
                    "The first %s to reach a reduction came from " RANKS ", in call number %" PRIu64
                    " of the %s. To "
                    "stop at the operation that makes it, run again with profile-ranks --trap-fpe.",
                    first->is_nan ? "NaN" : "infinity", first->number, CALL_AT(first->site));
    rankset_add_all(&report->ranks, &first->ranks);
    rankset_clear(&first->ranks);
}

static const struct frame *own_frame_of(struct symbols *symbols, const struct view *view,
                                        uint64_t path)
{
    enum { MOST_FRAMES = 16 };
    const struct callpath_record *node = VIEW_GET(view, callpath, (uint32_t)path);
    for (int i = 0; node && i < MOST_FRAMES; i++, node = VIEW_GET(view, callpath, node->parent)) {
        const struct frame *own = place_own_frame(symbols_in_view(symbols, view, node->code));
        if (own)
            return own;
    }
    return NULL;
}

/* The call that THREAD made after PROGRESS others was its last before MPI_Finalize. */
static bool was_last_call(const struct view *view, uint64_t thread, uint64_t progress)
{
    VIEW_EACH (view, activity, activity)
        if (activity->thread == thread)
            return has_finished(view) && activity->progress <= progress + 2;
    return false;
}

static void add_record(struct reports *reports, const struct view *view,
                       const struct misuse_record *record, struct call_site site)
{
    struct call_site other =
        call_site_of(reports->symbols, view, record->other_site, record->other_call);
    struct figure size = text_bytes((double)record->size),
                  other_size = text_bytes((double)record->other_size);
    enum mpi_kind kind = mpi_call_info(record->call)->kind;
    bool is_freed = record->kind == MISUSE_FREED || record->kind == MISUSE_FREED_AT_END;
    const struct frame *freer =
        is_freed ? own_frame_of(reports->symbols, view, record->other_size) : NULL;
#define REPORT(name, format, ...)                                                                  \
    reports_add(reports, name, view->rank.rank, site, other, "On " RANKS ", the %s " format,       \
                CALL_AT(site), ##__VA_ARGS__)
    switch (record->kind) {
    case MISUSE_FAULT_IN_BUFFER:
        REPORT("mpi_buffer_fault",
               "has a buffer of %s that was freed too early or is too small. MPI crashed in that "
               "buffer later, during the %s.",
               size.text, CALL_AT(other));
        break;
    case MISUSE_OWN_SIZES:
        REPORT("mpi_size_mismatch",
               "has counts and types that do not match: the sending side has %s, and the "
               "receiving side %s.",
               size.text, other_size.text);
        break;
    case MISUSE_OWN_TYPES:
        REPORT("mpi_type_mismatch",
               "has types that do not match: the sending side has %s, and the receiving side %s.",
               basic_type((uint32_t)record->size)->name,
               basic_type((uint32_t)record->other_size)->name);
        break;
    case MISUSE_OVERLAP:
        if (other.frame)
            REPORT("mpi_buffer_overlap",
                   "uses memory that the pending %s is still using, and at least one of them "
                   "writes to it.",
                   CALL_AT(other));
        else
            REPORT("mpi_buffer_overlap", "has send and receive buffers that overlap.");
        break;
    case MISUSE_SELF_OVERLAP:
        REPORT("mpi_buffer_overlap", "receives with a datatype whose elements overlap each other.");
        break;
    case MISUSE_CHANGED:
        REPORT("mpi_buffer_changed",
               "was still pending when the program changed its buffer. Leave the buffer alone "
               "until the %s has returned.",
               CALL_AT(other));
        break;
    case MISUSE_WRITTEN:
        REPORT("mpi_buffer_changed",
               "was still pending when the program wrote to its receive buffer, some time before "
               "the %s. Leave the buffer alone until the call is complete.",
               CALL_AT(other));
        break;
    case MISUSE_FREED:
        REPORT("mpi_buffer_freed", "%s when the program freed its %s%s%s.",
               kind == KIND_WINDOW ? "made a window that was still in use" : "was still pending",
               kind == KIND_WINDOW ? "memory" : "buffer", freer ? " at " : "",
               freer ? frame_line(freer).text : "");
        break;
    case MISUSE_FREED_AT_END:
        REPORT(ONLY_A_NOTE,
               "made a window whose memory was freed%s%s, just before the window itself. That is "
               "safe only if no other rank can still reach it, so call MPI_Win_free first.",
               freer ? " at " : "", freer ? frame_line(freer).text : "");
        break;
    case MISUSE_OUT_OF_SCOPE:
        REPORT("mpi_buffer_freed",
               "uses a local variable as its buffer, but that variable's function returned before "
               "the %s.",
               CALL_AT(other));
        break;
    case MISUSE_PAST_BLOCK:
        REPORT("mpi_buffer_too_small",
               "needs a buffer of %" PRIu64
               " bytes, but the allocated block has room for only %" PRIu64 ".",
               record->size, record->other_size);
        break;
    case MISUSE_NO_MEMORY:
        REPORT("mpi_buffer_too_small", "needs a buffer of %s, but was given a null pointer.",
               size.text);
        break;
    case MISUSE_NO_EPOCH:
        REPORT("mpi_epoch",
               "is outside any epoch: no fence, lock or MPI_Win_start has opened the "
               "window for rank %d.",
               record->peer);
        break;
    case MISUSE_OPEN_EPOCH:
        REPORT("mpi_epoch", "is in an epoch that was not closed before the %s.", CALL_AT(other));
        break;
    case MISUSE_FREED_RECEIVE:
        if (was_last_call(view, record->other_size, record->size))
            REPORT("mpi_request_freed", "had its request freed while it was pending, so the "
                                        "program cannot know when the data has arrived.");
        break;
    default:
        break;
    }
#undef REPORT
}

void local_add_rank(struct reports *reports, struct first_number *first, const struct view *view)
{
    VIEW_EACH (view, misuse, record) {
        struct call_site site = call_site_of(reports->symbols, view, record->site, record->call);
        if (record->kind == MISUSE_NAN || record->kind == MISUSE_INFINITY)
            add_number(first, view, record, site);
        else if (site.frame)
            add_record(reports, view, record, site);
    }
}
