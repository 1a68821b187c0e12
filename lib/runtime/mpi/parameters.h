/* parameters.h: the type of each parameter that mpi_calls.def names, and lists made of them.
 * Define LARGE_COUNTS for MPI 4's twins. */
#ifndef RANKWISE_RUNTIME_MPI_PARAMETERS_H
#define RANKWISE_RUNTIME_MPI_PARAMETERS_H

#include "runtime/mpi/abi.h"

/* A test defines these as mpi.h's types, and so checks every prototype. */
#ifndef ABI_HANDLE
#define ABI_HANDLE(Kind) mpi_handle
#define ABI_HANDLE_ARRAY(Kind) struct mpi_handles
#define ABI_INTEGER(Kind) int64_t
#define ABI_FILE mpi_file
#define ABI_STATUS struct mpi_status
#endif

#ifdef LARGE_COUNTS
typedef ABI_INTEGER(Count) some_count;
typedef ABI_INTEGER(Aint) some_displacement;
typedef ABI_INTEGER(Count) some_offset;
#else
typedef int some_count, some_displacement;
typedef ABI_INTEGER(Aint) some_offset;
#endif

typedef void *arg_buf, *arg_sendbuf, *arg_recvbuf;
typedef some_count arg_count, arg_sendcount, arg_recvcount, arg_targetcount, *arg_size_out;
typedef const some_count *arg_sendcounts, *arg_recvcounts;
typedef some_displacement arg_unit;
typedef const some_displacement *arg_sdispls, *arg_rdispls;
typedef int arg_source, arg_dest, arg_root, arg_tag, arg_sendtag, arg_n, arg_partitions, arg_color,
    arg_key, arg_mode, arg_reorder, arg_outdegree;
typedef int *arg_flag, *arg_index, *arg_indices, *arg_outcount, *arg_codes;
typedef const int *arg_dims, *arg_periods, *arg_degrees, *arg_edges, *arg_sources, *arg_weights,
    *arg_outweights;
typedef const char *arg_name;
typedef char **arg_argv, **arg_names, ***arg_argvs;
typedef ABI_INTEGER(Aint) arg_extent, arg_place;
typedef const ABI_INTEGER(Aint) * arg_soffsets, *arg_roffsets;
typedef ABI_INTEGER(Count) arg_length;
typedef ABI_INTEGER(Offset) arg_offset, *arg_offset_out;
typedef ABI_HANDLE(Comm) arg_comm, arg_bridge;
typedef ABI_HANDLE_ARRAY(Comm) * arg_newcomm, *arg_oldcomm;
typedef ABI_HANDLE(Datatype) arg_type, arg_sendtype, arg_recvtype, arg_targettype;
typedef ABI_HANDLE_ARRAY(Datatype) * arg_oldtype;
typedef const ABI_HANDLE_ARRAY(Datatype) * arg_sendtypes, *arg_recvtypes;
typedef ABI_HANDLE(Errhandler) arg_errhandler;
typedef ABI_HANDLE_ARRAY(Errhandler) * arg_handler_out;
typedef ABI_HANDLE(Group) arg_group, arg_othergroup;
typedef ABI_HANDLE_ARRAY(Group) * arg_group_out;
typedef ABI_HANDLE(Info) arg_info;
typedef const ABI_HANDLE_ARRAY(Info) * arg_infos;
typedef ABI_HANDLE_ARRAY(Message) * arg_message;
typedef ABI_HANDLE(Op) arg_op;
typedef ABI_HANDLE(Request) arg_pending;
typedef ABI_HANDLE_ARRAY(Request) * arg_request, *arg_requests;
typedef ABI_HANDLE(Win) arg_win;
typedef ABI_HANDLE_ARRAY(Win) * arg_newwin, *arg_oldwin;
typedef ABI_FILE arg_file, *arg_newfile, *arg_oldfile;

/* Of the calls that make datatypes, groups, operators and infos. */
typedef some_count arg_blocklength, arg_stride;
typedef const some_count *arg_blocklengths, *arg_displacements, *arg_sizes, *arg_subsizes,
    *arg_starts;
typedef some_offset arg_bytestride, arg_lower, arg_newextent;
typedef const some_offset *arg_offsets;
typedef int arg_size, arg_rank, arg_order, arg_commute, (*arg_ranges)[3];
typedef const int *arg_ranks, *arg_distribs, *arg_dargs;
typedef ABI_HANDLE_ARRAY(Datatype) * arg_newtype;
typedef const ABI_HANDLE_ARRAY(Datatype) * arg_types;
typedef ABI_HANDLE_ARRAY(Group) * arg_newgroup, *arg_oldgroup;
typedef ABI_HANDLE_ARRAY(Op) * arg_newop, *arg_oldop;
typedef ABI_HANDLE_ARRAY(Info) * arg_newinfo, *arg_oldinfo;
typedef void *arg_function;

typedef ABI_STATUS *arg_status, *arg_statuses;

/* Our symbols take every argument as a whole word, which is how each is passed. So a call reaches
 * even an MPI that we do not know unchanged. */
#define AS_WORD(name) uintptr_t name
#define AS_TYPED(name) arg_##name name
#define AS_CAST(name) (arg_##name) name
#define WORDS(...) MAP(AS_WORD, __VA_ARGS__)
#define TYPED(...) MAP(AS_TYPED, __VA_ARGS__)
#define CASTS(...) MAP(AS_CAST, __VA_ARGS__)
#define NAMES(...) __VA_ARGS__
#define COUNT_WORDS(...) (sizeof((uintptr_t[]){__VA_ARGS__}) / sizeof(uintptr_t))

#define MAP(f, ...) MAP_PICK(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)(f, __VA_ARGS__)
#define MAP_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, n, ...) MAP_##n
#define MAP_1(f, a) f(a)
#define MAP_2(f, a, ...) f(a), MAP_1(f, __VA_ARGS__)
#define MAP_3(f, a, ...) f(a), MAP_2(f, __VA_ARGS__)
#define MAP_4(f, a, ...) f(a), MAP_3(f, __VA_ARGS__)
#define MAP_5(f, a, ...) f(a), MAP_4(f, __VA_ARGS__)
#define MAP_6(f, a, ...) f(a), MAP_5(f, __VA_ARGS__)
#define MAP_7(f, a, ...) f(a), MAP_6(f, __VA_ARGS__)
#define MAP_8(f, a, ...) f(a), MAP_7(f, __VA_ARGS__)
#define MAP_9(f, a, ...) f(a), MAP_8(f, __VA_ARGS__)
#define MAP_10(f, a, ...) f(a), MAP_9(f, __VA_ARGS__)
#define MAP_11(f, a, ...) f(a), MAP_10(f, __VA_ARGS__)
#define MAP_12(f, a, ...) f(a), MAP_11(f, __VA_ARGS__)
#define MAP_13(f, a, ...) f(a), MAP_12(f, __VA_ARGS__)

/* IF_PLAIN(forms, ...) and IF_LARGE(forms, ...) keep their text if the call has that form. */
#define KEEP(...) __VA_ARGS__
#define DROP(...)
#ifndef SINCE_4
#define SINCE_4 KEEP
#endif
#define IF_PLAIN(forms, ...) PLAIN_##forms(__VA_ARGS__)
#define PLAIN_BY_HAND DROP
#define PLAIN_MPI3 KEEP
#define PLAIN_MPI3_C KEEP
#define PLAIN_MPI4 SINCE_4
#define PLAIN_MPI4_C SINCE_4
#define IF_LARGE(forms, ...) LARGE_##forms(__VA_ARGS__)
#define LARGE_BY_HAND DROP
#define LARGE_MPI3 DROP
#define LARGE_MPI3_C SINCE_4
#define LARGE_MPI4 DROP
#define LARGE_MPI4_C SINCE_4

#endif
