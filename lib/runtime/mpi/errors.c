#include "runtime/mpi/errors.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/crash/crash.h"
#include "runtime/io/watch.h"
#include "runtime/mpi/call.h"
#include "runtime/mpi/failure.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* For communicators whose errors are fatal by default, and because the program said so. */
static mpi_handle by_default, by_choice;

bool errors_may_report(void)
{
    static bool reported;
    return recorder_segment && !__atomic_exchange_n(&reported, true, __ATOMIC_ACQ_REL);
}

static bool has_handler(mpi_handle comm, mpi_handle wanted)
{
    mpi_handle handler = 0;
    if (host.Comm_get_errhandler(comm, abi_handles(&handler)) != ABI_SUCCESS)
        return false;
    bool same = handler == wanted;
    host.Errhandler_free(abi_handles(&handler));
    return same;
}

void errors_report(int code)
{
    char message[ABI_ERROR_STRING] = "";
    int length;
    if (!errors_may_report())
        return;
    failure_note(code);
    host.Error_string(code, message, &length);
    crash_mpi_error(code, message);
}

static void die(struct mpi_handles *comm, int *code, va_list more)
{
    errors_report(*code);
    /* Called like this, Open MPI's own handler still names the function that failed. */
    void (*own)(struct mpi_handles *, int *, ...) =
        abi.kind == ABI_OPEN_MPI ? host_symbol("ompi_mpi_errors_are_fatal_comm_handler") : NULL;
    if (own)
        own(comm, code, va_arg(more, const char *), NULL);
    host.Comm_set_errhandler(abi_handle_at(comm, 0), abi.fatal);
    host.Comm_call_errhandler(abi_handle_at(comm, 0), *code);
}

static void on_chosen_error(struct mpi_handles *comm, int *code, ...)
{
    va_list more;
    va_start(more, code);
    die(comm, code, more);
    va_end(more);
}

/* In MPICH a communicator whose handler was never set follows MPI_COMM_WORLD's. */
static void on_default_error(struct mpi_handles *comm, int *code, ...)
{
    if (has_handler(abi.world, by_default) || has_handler(abi.world, by_choice))
        on_chosen_error(comm, code);
    else
        host.Comm_call_errhandler(abi.world, *code);
}

static void stand_in(mpi_handle comm, mpi_handle ours)
{
    /* MPICH calls a handler with its global lock held, so ours could not pass the error on. */
    if (mpi_state.threaded && !host.is_open_mpi)
        return;
    if (has_handler(comm, abi.fatal))
        host.Comm_set_errhandler(comm, ours);
}

/* MPICH's launcher answers this request with SIGKILL, so it is the last chance to report an error
 * that no handler of ours saw. Its number is an exit status, which need not be an error code. */
static void on_request_to_launcher(const void *data, size_t size)
{
    static const char request[] = "cmd=abort exitcode=";
    char line[64] = "";
    memcpy(line, data, size < sizeof line ? size : sizeof line - 1);
    if (strncmp(line, request, strlen(request)) == 0 && errors_may_report())
        crash_mpi_error((int)safe_number(line + strlen(request)), "");
}

/* Since 4.2 it asks the other ranks instead, which then exit just as this one does. */
static void on_error_text(const char *text)
{
    static const char start[] = "Abort(";
    if (!mpi_in_call() || strncmp(text, start, strlen(start)) != 0 || !errors_may_report())
        return;
    /* "Abort(1) on node 0 (rank 0 in comm 0): MESSAGE" */
    const char *message = strstr(text, ": ");
    if (strstr(text, "runcated"))
        failure_note(abi.error_truncate);
    crash_mpi_error((int)safe_number(text + strlen(start)), message ? message + 2 : text);
}

void errors_start(void)
{
    io_watch_errors(on_error_text);
    io_watch((int)safe_number(getenv("PMI_FD")), on_request_to_launcher);
    host.Comm_create_errhandler(host.is_open_mpi ? on_chosen_error : on_default_error,
                                abi_handles(&by_default));
    host.Comm_create_errhandler(on_chosen_error, abi_handles(&by_choice));
    stand_in(abi.world, by_default);
    stand_in(abi.self, by_default);
}

void errors_watch(mpi_handle comm)
{
    stand_in(comm, by_choice);
}

/* The program will free what it is given, so MPI itself must hand that out. */
void errors_hide(mpi_handle comm, struct mpi_handles *handler)
{
    mpi_handle ours = abi_handle_at(handler, 0);
    if (ours != by_default && ours != by_choice)
        return;
    host.Errhandler_free(handler);
    host.Comm_set_errhandler(comm, abi.fatal);
    host.Comm_get_errhandler(comm, handler);
    host.Comm_set_errhandler(comm, ours);
}
