/* The arguments of the call that a rank fails in, and which of them cannot be right. MPI is not
 * asked anything, since this may run in a signal handler. */
#include "common/sigsafe/safe_text.h"
#include "runtime/mpi/comm.h"
#include "runtime/unwind/memory.h"

#include <string.h>

struct failed_call {
    const struct mpi_thread *c;
    const struct mpi_call_info *info;
    struct mpi_parameters parameters;
    bool is_large; /* MPI 4's twin with 64-bit counts */
    int32_t peers; /* that its ranks refer to; 0 if unknown */
};

/* NAME is one of the blank-separated WORDS, which begin and end with a blank. */
static bool is_among(const char *name, const char *words)
{
    for (const char *at = words; (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[strlen(name)] == ' ')
            return true;
    return false;
}

static void name_constant(struct argument_record *argument, int64_t value, const char *name)
{
    struct safe_text text = safe_text_on(argument->constant + strlen(argument->constant),
                                         sizeof argument->constant - strlen(argument->constant));
    if (argument->value == value && !*argument->constant)
        safe_put(&text, name);
}

static void judge_rank(const struct failed_call *call, struct argument_record *argument)
{
    name_constant(argument, abi.proc_null, "MPI_PROC_NULL");
    if (strcmp(argument->name, "source") == 0)
        name_constant(argument, abi.any_source, "MPI_ANY_SOURCE");
    if (strcmp(argument->name, "root") == 0 && call->c->comm && call->c->comm->inter)
        name_constant(argument, abi.root, "MPI_ROOT");
    argument->limit = call->peers;
    if (!*argument->constant &&
        (argument->value < 0 || (call->peers && argument->value >= call->peers)))
        argument->fault = ARGUMENT_NO_SUCH_RANK;
}

static void judge_tag(const struct failed_call *call, struct argument_record *argument)
{
    if (call->info->kind != KIND_SEND && strcmp(argument->name, "tag") == 0)
        name_constant(argument, abi.any_tag, "MPI_ANY_TAG");
    if (argument->value < 0 && !*argument->constant)
        argument->fault = ARGUMENT_NEGATIVE;
}

/* In a gather or a scatter, half of the arguments count only on the root. */
static bool is_used_here(const struct failed_call *call, const char *name)
{
    const char *of_root = strstr(call->info->name, "catter") ? "send" : "recv";
    bool is_roots = strncmp(name, of_root, 4) == 0 || strstr(name, "displs");
    return !(call->info->traits & IS_ROOTED) || !is_roots ||
           (call->c->comm && call->c->root == call->c->comm->rank);
}

static void judge_entries(const struct failed_call *call, struct argument_record *argument)
{
    size_t size = call->is_large ? sizeof(int64_t) : sizeof(int);
    uintptr_t start = (uintptr_t)argument->value;
    if (strstr(call->info->name, "eighbor") || !call->peers || !memory_is_readable(start, size) ||
        !memory_is_readable(start + (call->peers - 1) * size, size))
        return;
    int64_t before = 0;
    for (int32_t i = 0; i < call->peers; i++) {
        int64_t entry = call->is_large ? ((const int64_t *)start)[i] : ((const int *)start)[i];
        if (entry < 0) {
            argument->fault = ARGUMENT_NEGATIVE_ENTRY;
            argument->index = i;
            argument->value = entry;
            argument->limit = before;
            return;
        }
        before = entry;
    }
}

static void read_number(const struct failed_call *call, struct argument_record *argument)
{
    const char *name = argument->name;
    bool is_count = is_among(name, " count sendcount recvcount targetcount ");
    bool is_size = is_among(name, " extent place length offset ");
    argument->form = ARGUMENT_NUMBER;
    if (!is_size && !(is_count && call->is_large))
        argument->value = (int32_t)argument->value;
    if (is_among(name, " source dest root "))
        judge_rank(call, argument);
    else if (is_among(name, " tag sendtag "))
        judge_tag(call, argument);
    else if ((is_count || is_among(name, " extent n ")) && argument->value < 0 &&
             is_used_here(call, name))
        argument->fault = ARGUMENT_NEGATIVE;
}

static void read_handle(struct argument_record *argument)
{
    argument->form = ARGUMENT_HANDLE;
    argument->value = (int64_t)abi_handle((mpi_handle)argument->value);
    name_constant(argument, (int64_t)abi.world, "MPI_COMM_WORLD");
    name_constant(argument, (int64_t)abi.self, "MPI_COMM_SELF");
    name_constant(argument, (int64_t)abi.no_comm, "MPI_COMM_NULL");
    name_constant(argument, (int64_t)abi.byte, "MPI_BYTE");
    if (argument->value == (int64_t)abi.no_comm && strcmp(argument->name, "comm") == 0)
        argument->fault = ARGUMENT_NULL;
}

/* The first count that follows the parameter at INDEX is above 0, or is an array. */
static bool has_elements(const struct failed_call *call, size_t index)
{
    for (size_t i = index + 1; i < call->parameters.count; i++)
        if (strstr(call->parameters.names[i], "count"))
            return strstr(call->parameters.names[i], "counts") || (int)call->c->arguments[i] > 0;
    return false;
}

static void read_address(const struct failed_call *call, struct argument_record *argument,
                         size_t index)
{
    const char *name = argument->name;
    argument->form = ARGUMENT_ADDRESS;
    if (is_among(name, " status statuses "))
        name_constant(argument, abi.no_status, "MPI_STATUS_IGNORE");
    if (is_among(name, " sendbuf recvbuf "))
        name_constant(argument, abi.in_place, "MPI_IN_PLACE");
    if (!is_used_here(call, name))
        return;
    if (is_among(name, " sendcounts recvcounts sdispls rdispls "))
        judge_entries(call, argument);
    else if (is_among(name, " buf sendbuf recvbuf ") && !argument->value &&
             has_elements(call, index))
        argument->fault = ARGUMENT_NULL;
}

static void add_arguments(void *argument)
{
    const struct failed_call *call = argument;
    for (size_t i = 0; i < call->parameters.count; i++) {
        struct argument_record *record = SEGMENT_ADD(recorder_segment, argument);
        if (!record)
            return;
        memcpy(record->name, call->parameters.names[i], sizeof record->name);
        record->value = (int64_t)call->c->arguments[i];
        if (is_among(record->name,
                     " count sendcount recvcount targetcount unit source dest root tag sendtag n "
                     "partitions color key mode reorder outdegree extent place length offset "))
            read_number(call, record);
        else if (is_among(record->name, " comm bridge type sendtype recvtype targettype errhandler "
                                        "group othergroup info op pending win "))
            read_handle(record);
        else
            read_address(call, record, i);
    }
}

static void end(enum rank_state state, int status)
{
    const struct mpi_thread *c = (const struct mpi_thread *)mpi_in_call();
    if (!c || (state == RANK_SIGNALLED && status == SIGTERM) ||
        segment_count(recorder_segment, TABLE_argument))
        return;
    const struct operation *current = &c->in.activity->current;
    struct failed_call call = {c, mpi_call_info(current->call), mpi_parameters_of(current->call),
                               false, 0};
    const char *entry = c->site ? c->site->entry->name : "";
    size_t length = strlen(entry);
    call.is_large = (length > 2 && strcmp(entry + length - 2, "_c") == 0);
    if (current->comm && c->comm)
        call.peers = c->comm->peers->size;
    memory_guard(add_arguments, &call);
}

RECORDER_PART(arguments) = {.name = "crash", .end = end};
