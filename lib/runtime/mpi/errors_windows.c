/* Open MPI ends the job on a window's or file's fatal error by a plain exit. MPICH prints a line
 * that errors.c sees. */
#include "runtime/mpi/errors.h"

#include <stdarg.h>

typedef void error_handler(void *object, int *code, ...);

struct object_kind {
    error_handler *ours;
    char create[32], get[32], set[32], own[48];
    mpi_handle handler;
    int (*get_handler)(mpi_handle, struct mpi_handles *), (*set_handler)(mpi_handle, mpi_handle);
    error_handler *own_handler;
};

static error_handler on_window_error, on_file_error;

static struct object_kind kinds[] = {
    [ERRORS_OF_WINDOW] = {on_window_error, "PMPI_Win_create_errhandler", "PMPI_Win_get_errhandler",
                          "PMPI_Win_set_errhandler", "ompi_mpi_errors_are_fatal_win_handler",
                          .handler = 0},
    [ERRORS_OF_FILE] = {on_file_error, "PMPI_File_create_errhandler", "PMPI_File_get_errhandler",
                        "PMPI_File_set_errhandler", "ompi_mpi_errors_are_fatal_file_handler",
                        .handler = 0},
};

static void die(const struct object_kind *kind, void *object, int *code, va_list more)
{
    errors_report(*code);
    kind->own_handler(object, code, va_arg(more, const char *), NULL);
}

static void on_window_error(void *window, int *code, ...)
{
    va_list more;
    va_start(more, code);
    die(&kinds[ERRORS_OF_WINDOW], window, code, more);
    va_end(more);
}

static void on_file_error(void *file, int *code, ...)
{
    va_list more;
    va_start(more, code);
    die(&kinds[ERRORS_OF_FILE], file, code, more);
    va_end(more);
}

static bool prepare(struct object_kind *kind)
{
    static bool tried[2];
    if (abi.kind == ABI_OPEN_MPI &&
        !__atomic_exchange_n(&tried[kind - kinds], true, __ATOMIC_ACQ_REL)) {
        int (*create)(error_handler *, struct mpi_handles *) = host_symbol(kind->create);
        kind->get_handler = host_symbol(kind->get);
        kind->set_handler = host_symbol(kind->set);
        kind->own_handler = host_symbol(kind->own);
        if (create && kind->get_handler && kind->set_handler && kind->own_handler)
            create(kind->ours, abi_handles(&kind->handler));
    }
    return kind->handler;
}

void errors_watch_object(enum errors_of which, mpi_handle object)
{
    struct object_kind *kind = &kinds[which];
    mpi_handle handler = 0;
    if (!prepare(kind) || kind->get_handler(object, abi_handles(&handler)) != ABI_SUCCESS)
        return;
    if (handler == abi.fatal)
        kind->set_handler(object, kind->handler);
    host.Errhandler_free(abi_handles(&handler));
}

void errors_hide_object(enum errors_of which, mpi_handle object, struct mpi_handles *handler)
{
    const struct object_kind *kind = &kinds[which];
    if (!kind->handler || abi_handle_at(handler, 0) != kind->handler)
        return;
    host.Errhandler_free(handler);
    kind->set_handler(object, abi.fatal);
    kind->get_handler(object, handler);
    kind->set_handler(object, kind->handler);
}
