#include "runtime/mpi/agreement.h"

#include "rundir/records/mpi_types.h"
#include "runtime/mpi/buffers.h"
#include "runtime/mpi/misuse.h"

#include <pthread.h>
#include <string.h>

enum { MOST_REALS = 64 }; /* a larger reduction is not searched for NaNs */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

INLINE bool is_checked(const struct mpi_thread *c)
{
    return checks.on && c->comm->id;
}

/* Sizes and roots differ by design across an intercommunicator. */
INLINE bool has_arguments(const struct mpi_thread *c)
{
    return is_checked(c) && !c->comm->inter;
}

INLINE struct collective_record *record_of(struct mpi_thread *c)
{
    struct collective_record *record = c->site->collective;
    uint64_t site = c->in.activity->current.site;
    if (UNLIKELY(!record || record->site != site || record->members != c->comm->members))
        record = c->site->collective = comm_collectives(c->comm, site);
    return record;
}

INLINE void add(struct mpi_thread *c, struct collective_call call, uint64_t balance)
{
    static uint64_t order;
    const struct operation *current = &c->in.activity->current;
    struct collective_record *record = record_of(c);
    if (UNLIKELY(!record))
        return;
    if (c->comm->record->size == 1) {
        record->calls++; /* There is nobody to differ from. */
        return;
    }
    call.instance = comm_instance(c->comm, current->sequence);
    call.call = current->call;
    call.root = c->comm->inter ? PEER_NONE : current->peer;
    if (UNLIKELY(mpi_state.threaded))
        pthread_mutex_lock(&lock);
    if (UNLIKELY(!record->calls++))
        record->first = call;
    if (UNLIKELY(call.bytes == SIZE_UNKNOWN))
        record->flags |= COLLECTIVE_UNSIZED;
    if (UNLIKELY(checks.strict) && call.bytes > 0 && !call.types)
        record->flags |= COLLECTIVE_UNTYPED;
    record->order = ++order;
    record->latest = call;
    record->instances += call.instance;
    record->arguments += collective_term(&call);
    record->types += call.types * (call.instance | 1);
    record->balance += balance;
    record->seal = collective_seal(record);
    if (UNLIKELY(mpi_state.threaded))
        pthread_mutex_unlock(&lock);
}

void agree_on_call(struct mpi_thread *c)
{
    if (is_checked(c))
        add(c, (struct collective_call){.bytes = SIZE_VARIES}, 0);
}

INLINE struct collective_call describe(const struct known_type *type, int64_t count)
{
    struct collective_call call = {.bytes = SIZE_UNKNOWN};
    if (LIKELY(type && count >= 0) || !count)
        call.bytes = count ? (int64_t)(count * type->size) : 0;
    if (UNLIKELY(checks.strict) && call.bytes > 0 && type->datatype) {
        call.types = datatype_hash(types_record(type->datatype), call.bytes);
        call.basic = types_record(type->datatype)->runs[0].basic;
    }
    return call;
}

static bool is_root(const struct mpi_thread *c)
{
    return c->root == c->comm->rank;
}

void agree_on_broadcast(struct mpi_thread *c, const void *buffer, int64_t count, mpi_handle type)
{
    if (!has_arguments(c))
        return agree_on_call(c);
    add(c, describe(types_find(c, type), count), 0);
    if (!is_root(c))
        buffers_will_write(c, buffer, types_find(c, type), count);
    if (UNLIKELY(checks.strict))
        buffers_use(c, buffer, types_span(types_find(c, type), count), !is_root(c));
}

uint8_t agreement_operator(mpi_handle argument)
{
    mpi_handle op = abi_handle(argument);
#define X(name, NAME)                                                                              \
    if (op == abi.op_##name)                                                                       \
        return OPERATOR_##NAME;
    MPI_OPERATORS(X)
#undef X
    return OPERATOR_USER;
}

static bool has_found_number;
static uint64_t infinite_site; /* if that number was an infinity */

/* A minimum may start from infinity, a maximum from its negative, and a user's operator from
 * either. */
__attribute__((noinline)) static void note_number(struct mpi_thread *c, uint8_t op, bool is_nan,
                                                  bool is_negative)
{
    bool is_least = op == OPERATOR_MIN || op == OPERATOR_MINLOC;
    bool is_most = op == OPERATOR_MAX || op == OPERATOR_MAXLOC;
    if (!is_nan && (op == OPERATOR_USER || (is_negative ? is_most : is_least)))
        return;
    const struct collective_record *record = c->site->collective;
    uint64_t instance = comm_instance(c->comm, c->in.activity->current.sequence);
    has_found_number = true;
    infinite_site = is_nan ? 0 : c->in.activity->current.site;
    misuse_note_sizes(is_nan ? MISUSE_NAN : MISUSE_INFINITY, &c->in.activity->current,
                      record ? record->calls : 0, instance);
}

/* An iteration may start its error from infinity, and has a finite one the next time round. */
__attribute__((noinline)) static void forget_infinity(void)
{
    misuse_withdraw(MISUSE_INFINITY, infinite_site);
    infinite_site = 0;
    has_found_number = false;
}

/* By their bits, so that no floating-point exception is raised. */
INLINE void search_numbers(struct mpi_thread *c, const char *buffer, const struct known_type *type,
                           int64_t count, uint8_t op)
{
    bool all_finite = true;
    for (int64_t i = 0; i < count; i++, buffer += type->extent)
        for (int part = 0; part < type->reals; part++) {
            uint64_t wide, infinity = 0x7ffULL << 53;
            if (LIKELY(type->real_size == sizeof wide)) {
                memcpy(&wide, buffer + part * sizeof wide, sizeof wide);
            } else if (type->real_size == sizeof(uint32_t)) {
                uint32_t narrow;
                memcpy(&narrow, buffer + part * sizeof narrow, sizeof narrow);
                wide = (uint64_t)narrow << 32;
                infinity = 0xffULL << 56;
            } else {
                return;
            }
            if (LIKELY(wide << 1 < infinity))
                continue;
            all_finite = false;
            if (!has_found_number)
                note_number(c, op, wide << 1 > infinity, wide >> 63);
        }
    if (UNLIKELY(infinite_site) && all_finite && infinite_site == c->in.activity->current.site)
        forget_infinity();
}

__attribute__((noinline)) static void use_reduced(struct mpi_thread *c, const void *sendbuf,
                                                  const void *recvbuf, struct span span)
{
    const struct mpi_call_info *info = mpi_call_info(c->in.activity->current.call);
    buffers_use(c, sendbuf, span, false);
    bool is_exscan = strstr(info->name, "xscan");
    if (info->traits & IS_ROOTED ? is_root(c) : !is_exscan || c->comm->rank)
        buffers_use(c, recvbuf, span, true);
}

INLINE void add_reduction(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                          int64_t count, const struct known_type *type, uint8_t op, bool receives)
{
    struct collective_call call = describe(type, count);
    call.op = op;
    add(c, call, 0);
    if (receives)
        buffers_will_write(c, recvbuf, type, count);
    const void *given = (intptr_t)sendbuf == abi.in_place ? recvbuf : sendbuf;
    if (type && type->reals && count <= MOST_REALS && count > 0 &&
        buffers_are_readable(c, given, count * type->extent))
        search_numbers(c, given, type, count, op);
}

void agree_on_reduction(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                        int64_t count, mpi_handle type, mpi_handle op)
{
    if (UNLIKELY(!has_arguments(c)))
        return agree_on_call(c);
    const struct known_type *known = types_find(c, type);
    add_reduction(c, sendbuf, recvbuf, count, known, agreement_operator(op),
                  c->in.activity->current.peer == PEER_NONE || is_root(c));
    if (UNLIKELY(checks.strict))
        use_reduced(c, sendbuf, recvbuf, types_span(known, count));
}

void agree_on_allreduce(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                        int64_t count, const struct known_type *type, uint8_t op)
{
    if (!type || count < 0 || checks.strict)
        __builtin_unreachable();
    add_reduction(c, sendbuf, recvbuf, count, type, op, true);
}

static const struct known_type *type_for(struct mpi_thread *c, const struct blocks *blocks,
                                         int rank)
{
    return types_find(c, blocks->types ? abi_handle_at(blocks->types, rank) : blocks->type);
}

static struct collective_call describe_block(struct mpi_thread *c, const struct blocks *blocks,
                                             int rank)
{
    int64_t count = blocks_count(blocks, rank);
    return describe(count ? type_for(c, blocks, rank) : NULL, count);
}

/* The sizes of all blocks, each weighed by its sender and receiver. SIZED is cleared if one is not
 * known. A SENDER or RECEIVER below 0 stands for each rank in turn. */
static uint64_t weigh(struct mpi_thread *c, const struct blocks *blocks, int sender, int receiver,
                      bool *sized)
{
    bool is_each = sender < 0 || receiver < 0;
    uint64_t sum = 0;
    for (int rank = 0; rank < (is_each ? c->comm->local->size : 1); rank++) {
        int64_t count = blocks_count(blocks, rank);
        const struct known_type *type = count ? type_for(c, blocks, rank) : NULL;
        *sized &= !count || type;
        uint64_t pair =
            (uint64_t)(sender < 0 ? rank : sender) << 32 | (receiver < 0 ? rank : receiver);
        sum += type ? count * type->size * (hash_number(0, pair) | 1) : 0;
    }
    return sum;
}

static bool is_readable(const struct blocks *blocks)
{
    return !blocks->count_size || (blocks->counts && (blocks->types || blocks->type));
}

void agree_on_scattered_reduction(struct mpi_thread *c, const void *sendbuf, const void *recvbuf,
                                  const struct blocks *all, mpi_handle op)
{
    if (!has_arguments(c) || !is_readable(all))
        return agree_on_call(c);
    struct collective_call call = describe_block(c, all, 0);
    bool sized = true;
    if (all->counts)
        call.counts = (uint32_t)weigh(c, all, -1, 0, &sized);
    call.bytes = sized ? call.bytes : SIZE_UNKNOWN;
    call.op = agreement_operator(op);
    add(c, call, 0);
    if (checks.strict) {
        int64_t total = 0;
        for (int rank = 0; rank < c->comm->local->size; rank++)
            total += blocks_count(all, rank);
        const struct known_type *type = types_find(c, all->type);
        buffers_use(c, sendbuf, types_span(type, total), false);
        buffers_use(c, recvbuf, types_span(type, blocks_count(all, c->comm->rank)), true);
    }
}

static void compare_own_block(struct mpi_thread *c, const struct blocks *out,
                              const struct blocks *in)
{
    struct collective_call sent = describe_block(c, out, c->comm->rank);
    struct collective_call received = describe_block(c, in, c->comm->rank);
    const struct operation *current = &c->in.activity->current;
    if (sent.bytes >= 0 && received.bytes >= 0 && sent.bytes != received.bytes)
        misuse_note_sizes(MISUSE_OWN_SIZES, current, sent.bytes, received.bytes);
    else if (sent.types && received.types && sent.types != received.types)
        misuse_note_sizes(MISUSE_OWN_TYPES, current, sent.basic, received.basic);
}

static void use_blocks(struct mpi_thread *c, const void *buffer, const struct blocks *blocks,
                       bool is_one, bool writes)
{
    int ranks = is_one ? 1 : c->comm->local->size;
    if (blocks->types || (blocks->counts && !blocks->places))
        return;
    const struct known_type *type = types_find(c, blocks->type);
    int64_t first = INT64_MAX, end = INT64_MIN, total = 0;
    if (!blocks->counts) {
        first = 0;
        total = end = blocks->count * ranks;
    }
    for (int rank = 0; blocks->counts && rank < ranks; rank++) {
        int64_t count = blocks_count(blocks, rank), place = blocks_place(blocks, rank);
        first = count > 0 && place < first ? place : first;
        end = count > 0 && place + count > end ? place + count : end;
        total += count;
    }
    if (!type || first >= end)
        return;
    if (writes && first >= 0)
        buffers_will_write(c, buffer, type, end);
    if (!checks.strict)
        return;
    struct span span = types_span(type, end - first);
    span.offset += first * type->extent;
    span.has_gaps |= total != end - first;
    buffers_use(c, buffer, span, writes);
}

void agree_on_blocks(struct mpi_thread *c, enum flow flow, const void *sendbuf,
                     const struct blocks *out, const void *recvbuf, const struct blocks *in)
{
    int rank = c->comm->rank;
    bool sends = (intptr_t)sendbuf != abi.in_place && (flow != FLOW_SCATTER || is_root(c));
    bool receives = (intptr_t)recvbuf != abi.in_place && (flow != FLOW_GATHER || is_root(c));
    if (!has_arguments(c) || (sends && !is_readable(out)) || (receives && !is_readable(in)) ||
        (!sends && !receives))
        return agree_on_call(c);
    struct collective_call call = {.bytes = SIZE_VARIES};
    uint64_t balance = 0;
    bool sized = true;
    if (!out->count_size && !in->count_size) {
        call = describe_block(c, receives && (flow != FLOW_SCATTER || !sends) ? in : out, 0);
    } else if (flow == FLOW_ALLGATHER) {
        call.counts = (uint32_t)weigh(c, in, -1, 0, &sized);
    } else if (flow == FLOW_ALLTOALL) {
        balance = weigh(c, sends ? out : in, rank, -1, &sized) - weigh(c, in, -1, rank, &sized);
    } else if (is_root(c)) {
        /* The root's block to itself is compared below. */
        const struct blocks *all = flow == FLOW_GATHER ? in : out;
        int64_t own = describe_block(c, all, rank).bytes;
        balance = own * (hash_number(0, (uint64_t)rank << 32) | 1) - weigh(c, all, -1, 0, &sized);
    } else {
        balance = weigh(c, flow == FLOW_GATHER ? out : in, rank, 0, &sized);
    }
    call.bytes = sized ? call.bytes : SIZE_UNKNOWN;
    add(c, call, balance * (comm_instance(c->comm, c->in.activity->current.sequence) | 1));
    if (sends && receives)
        compare_own_block(c, out, in);
    if (checks.strict && sends)
        use_blocks(c, sendbuf, out, flow == FLOW_GATHER || flow == FLOW_ALLGATHER, false);
    if (receives)
        use_blocks(c, recvbuf, in, flow == FLOW_SCATTER, true);
}
