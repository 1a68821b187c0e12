#include "runtime/mpi/failure.h"

#include "runtime/mpi/misuse.h"
#include "runtime/mpi/request.h"

static int class_of(int code)
{
    int class = 0;
    if (code == abi.error_truncate)
        return code;
    return code > 0 && host.Error_class(code, &class) == ABI_SUCCESS ? class : 0;
}

static bool may_be_truncated(const struct mpi_thread *c, int index)
{
    enum mpi_call call = c->in.activity->current.call;
    const struct mpi_status *statuses = c->claim.given_statuses;
    if ((call != CALL_Waitall && call != CALL_Testall) || !statuses)
        return true;
    /* Open MPI leaves the code itself here, and MPICH one with more bits than its class. */
    const struct mpi_status *status = abi_status_at(statuses, index);
    int code = abi.kind == ABI_MPICH ? ((const struct mpich_status *)status)->error
                                     : ((const struct open_mpi_status *)status)->error;
    return (code & 0x7f) == abi.error_truncate;
}

static void note_receives(struct mpi_thread *c, bool is_truncation)
{
    enum { MOST_NOTED = 32 };
    int count = 0;
    for (int pass = 0, noted = 0; pass < 2; pass++)
        for (int i = 0; i < c->claim.count && noted < MOST_NOTED; i++) {
            const struct request_record *request = request_claimed_receive(c, i);
            if (!request || !may_be_truncated(c, i))
                continue;
            count += !pass;
            noted += pass;
            if (pass)
                misuse_note_sizes(MISUSE_TRUNCATED, &request->started, request->bytes,
                                  is_truncation || c->claim.given_statuses ? count : count + 1);
        }
}

void failure_note(int code)
{
    static bool has_truncated;
    struct mpi_thread *c = mpi_in_call() && checks.on ? recorder_self->mpi : NULL;
    if (!c)
        return;
    const struct operation *current = &c->in.activity->current;
    enum mpi_kind kind = mpi_call_info(current->call)->kind;
    bool is_wait = kind == KIND_WAIT || kind == KIND_TEST;
    bool is_receive = kind == KIND_RECEIVE || kind == KIND_SENDRECV;
    if (current->sequence && kind != KIND_FILE)
        misuse_flag(CHECKS_EVENTS_CUT);
    if (!is_wait && !is_receive)
        return;
    misuse_flag(CHECKS_MESSAGES_UNSURE | CHECKS_EVENTS_CUT |
                (is_wait ? CHECKS_REQUESTS_UNSURE : 0));
    int class = class_of(code);
    if (has_truncated || (class != abi.error_truncate && class != abi.error_in_status))
        return;
    has_truncated = true;
    if (is_wait)
        note_receives(c, class == abi.error_truncate);
    else
        misuse_note_sizes(MISUSE_TRUNCATED, current, c->room, 1);
}
