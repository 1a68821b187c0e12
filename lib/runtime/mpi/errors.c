#include "runtime/mpi/errors.h"

#include "common/sigsafe/safe_text.h"
#include "runtime/crash/crash.h"
#include "runtime/io/watch.h"
#include "runtime/mpi/call.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* For communicators whose errors are fatal by default, and because the program said so. */
static MPI_Errhandler by_default, by_choice;

bool errors_may_report(void)
{
    static bool reported;
    return recorder_segment && !__atomic_exchange_n(&reported, true, __ATOMIC_ACQ_REL);
}

static bool has_handler(MPI_Comm comm, MPI_Errhandler wanted)
{
    MPI_Errhandler handler;
    if (host.Comm_get_errhandler(comm, &handler) != MPI_SUCCESS)
        return false;
    bool same = handler == wanted;
    host.Errhandler_free(&handler);
    return same;
}

static void report(int code)
{
    char message[MPI_MAX_ERROR_STRING] = "";
    int length;
    if (!errors_may_report())
        return;
    if (code > 0)
        host.Error_string(code, message, &length);
    crash_mpi_error(code, message);
}

static void die(MPI_Comm *comm, int *code, va_list more)
{
    report(*code);
#ifdef OPEN_MPI
    /* Called like this, its own handler still names the function that failed. */
    MPI_Comm_errhandler_function *own =
        (MPI_Comm_errhandler_function *)host_symbol("ompi_mpi_errors_are_fatal_comm_handler");
    if (own)
        own(comm, code, va_arg(more, const char *), NULL);
#else
    (void)more;
#endif
    host.Comm_set_errhandler(*comm, host.fatal);
    host.Comm_call_errhandler(*comm, *code);
}

static void on_chosen_error(MPI_Comm *comm, int *code, ...)
{
    va_list more;
    va_start(more, code);
    die(comm, code, more);
    va_end(more);
}

#ifdef OPEN_MPI
#define on_default_error on_chosen_error
#else
/* In MPICH a communicator whose handler was never set follows MPI_COMM_WORLD's. */
static void on_default_error(MPI_Comm *comm, int *code, ...)
{
    if (has_handler(host.world, by_default) || has_handler(host.world, by_choice))
        on_chosen_error(comm, code);
    else
        host.Comm_call_errhandler(host.world, *code);
}
#endif

static void stand_in(MPI_Comm comm, MPI_Errhandler ours)
{
#ifndef OPEN_MPI
    /* MPICH calls a handler with its global lock held, so ours could not pass the error on. */
    if (mpi_state.threaded)
        return;
#endif
    if (has_handler(comm, host.fatal))
        host.Comm_set_errhandler(comm, ours);
}

/* MPICH's launcher answers this request with SIGKILL, so it is the last chance to report an error
 * that no handler of ours saw. */
static void on_request_to_launcher(const void *data, size_t size)
{
    static const char request[] = "cmd=abort exitcode=";
    char line[64] = "";
    memcpy(line, data, size < sizeof line ? size : sizeof line - 1);
    if (strncmp(line, request, strlen(request)) == 0)
        report((int)safe_number(line + strlen(request)));
}

/* Since 4.2 it asks the other ranks instead, which then exit just as this one does. */
static void on_error_text(const char *text)
{
    static const char start[] = "Abort(";
    if (mpi_in_call() && strncmp(text, start, strlen(start)) == 0)
        report((int)safe_number(text + strlen(start)));
}

void errors_start(void)
{
    io_watch_errors(on_error_text);
    io_watch((int)safe_number(getenv("PMI_FD")), on_request_to_launcher);
    host.Comm_create_errhandler(on_default_error, &by_default);
    host.Comm_create_errhandler(on_chosen_error, &by_choice);
    stand_in(host.world, by_default);
    stand_in(host.self, by_default);
}

void errors_watch(MPI_Comm comm)
{
    stand_in(comm, by_choice);
}

/* The program will free what it is given, so MPI itself must hand that out. */
void errors_hide(MPI_Comm comm, MPI_Errhandler *handler)
{
    MPI_Errhandler ours = *handler;
    if (ours != by_default && ours != by_choice)
        return;
    host.Errhandler_free(handler);
    host.Comm_set_errhandler(comm, host.fatal);
    host.Comm_get_errhandler(comm, handler);
    host.Comm_set_errhandler(comm, ours);
}
