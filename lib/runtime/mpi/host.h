/* host.h: the program's own MPI.
 *
 * We do not link one. It would be loaded into every shell that the preload reaches, and could take
 * the place of the program's. So its functions are looked up, and its symbols tell its ABI. */
#ifndef RANKWISE_RUNTIME_MPI_HOST_H
#define RANKWISE_RUNTIME_MPI_HOST_H

#include "runtime/core/recorder.h"
#include "runtime/mpi/parameters.h"

#pragma GCC visibility push(hidden)

/* X(Name, parameters...) for the functions that we call ourselves. None of them communicates. */
#define HOST_FUNCTIONS(X)                                                                          \
    X(Cartdim_get, arg_comm, int *)                                                                \
    X(Comm_call_errhandler, arg_comm, int)                                                         \
    X(Comm_create_errhandler, void (*)(arg_oldcomm, int *, ...), arg_handler_out)                  \
    X(Comm_get_errhandler, arg_comm, arg_handler_out)                                              \
    X(Comm_group, arg_comm, arg_group_out)                                                         \
    X(Comm_rank, arg_comm, int *)                                                                  \
    X(Comm_remote_group, arg_comm, arg_group_out)                                                  \
    X(Comm_set_errhandler, arg_comm, arg_errhandler)                                               \
    X(Comm_test_inter, arg_comm, int *)                                                            \
    X(Dist_graph_neighbors_count, arg_comm, int *, int *, int *)                                   \
    X(Errhandler_free, arg_handler_out)                                                            \
    X(Error_class, int, int *)                                                                     \
    X(Error_string, int, char *, int *)                                                            \
    X(Get_elements_x, const ABI_STATUS *, arg_type, ABI_INTEGER(Count) *)                          \
    X(Graph_neighbors_count, arg_comm, int, int *)                                                 \
    X(Group_free, arg_group_out)                                                                   \
    X(Group_incl, arg_group, int, const int *, arg_group_out)                                      \
    X(Group_size, arg_group, int *)                                                                \
    X(Group_translate_ranks, arg_group, int, const int *, arg_group, int *)                        \
    X(Initialized, int *)                                                                          \
    X(Isend, const void *, int, arg_type, int, int, arg_comm, arg_request)                         \
    X(Query_thread, int *)                                                                         \
    X(Test_cancelled, const ABI_STATUS *, int *)                                                   \
    X(Topo_test, arg_comm, int *)                                                                  \
    X(Type_free, arg_oldtype)                                                                      \
    X(Type_get_contents, arg_type, int, int, int, int *, ABI_INTEGER(Aint) *, arg_oldtype)         \
    X(Type_get_envelope, arg_type, int *, int *, int *, int *)                                     \
    X(Type_get_extent_x, arg_type, ABI_INTEGER(Count) *, ABI_INTEGER(Count) *)                     \
    X(Type_get_name, arg_type, char *, int *)                                                      \
    X(Type_get_true_extent_x, arg_type, ABI_INTEGER(Count) *, ABI_INTEGER(Count) *)                \
    X(Type_size_x, arg_type, ABI_INTEGER(Count) *)                                                 \
    X(Wait, arg_request, arg_status)

struct host {
#define X(Name, ...) int (*Name)(__VA_ARGS__);
    HOST_FUNCTIONS(X)
#undef X
    bool is_open_mpi; /* behind its own ABI or the standard one */
};

extern struct host host;

/* Fill in `host` and `abi`. False if the program's MPI has none of the ABIs that we know. */
bool host_open(void);

/* Stop exporting the C functions that the program's MPI lacks, such as MPI 4's in an older one.
 * mpi4py calls those that it finds. */
void host_withdraw_missing(void);

/* The definition of NAME that ours hides, or NULL. */
void *host_symbol(const char *name);
/* The same for a function that the program has called. If there is none it ends the process, as the
 * loader would. */
void *host_function(const char *name);
/* Does the program's call of NAME reach another library before ours? */
bool host_is_wrapped_ahead(const char *name);

#pragma GCC visibility pop

#endif
