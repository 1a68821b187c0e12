#include "runtime/mpi/request_table.h"

enum { FIRST_BUCKET_BITS = 9, REQUESTS_PER_BUCKET = 2, BATCH = 4096 };

static struct request *first_buckets[1 << FIRST_BUCKET_BITS];
static struct at_once at_once[AT_ONCE_SLOTS];
MPI_HOT struct request_table request_table = {.buckets = first_buckets,
                                              .bucket_shift = 32 - FIRST_BUCKET_BITS,
                                              .at_once = at_once,
                                              .mutex = PTHREAD_MUTEX_INITIALIZER};

void request_table_start(void)
{
    mpi_handle first = abi.no_request, second = abi.no_request;
    host.Isend(NULL, 0, abi.byte, abi.proc_null, 0, abi.self, abi_handles(&first));
    host.Isend(NULL, 0, abi.byte, abi.proc_null, 0, abi.self, abi_handles(&second));
    request_table.finished_at_once = first == second ? first : abi.no_request;
    host.Wait(abi_handles(&first), (struct mpi_status *)abi.no_status);
    host.Wait(abi_handles(&second), (struct mpi_status *)abi.no_status);
}

static uint64_t bucket_count(void)
{
    return 1ULL << (32 - request_table.bucket_shift);
}

/* Requests with one handle keep their order. */
static void add_buckets(void)
{
    struct request **old = request_table.buckets;
    uint64_t old_count = bucket_count();
    struct request **more = recorder_allocate(4 * old_count * sizeof(struct request *));
    if (!more)
        return;
    request_table.buckets = more;
    request_table.bucket_shift -= 2;
    for (uint64_t i = 0; i < old_count; i++)
        for (struct request *request; (request = old[i]);) {
            struct request **link = request_table_bucket(request->handle);
            while (*link)
                link = &(*link)->next;
            old[i] = request->next;
            request->next = NULL;
            *link = request;
        }
}

struct request *request_table_take_other(void)
{
    static struct request *batch;
    static struct request_record *private_records;
    static uint64_t count;
    struct request *request = request_table.first_free[true];
    if (request) {
        request_table.first_free[true] = request->next;
        return request;
    }
    if (count % BATCH == 0) {
        batch = recorder_allocate(BATCH * (sizeof *batch + sizeof *private_records));
        if (!batch) {
            table_overflowed(TABLE_request);
            return NULL;
        }
        private_records = (struct request_record *)(batch + BATCH);
    }
    if (count == REQUESTS_PER_BUCKET * bucket_count())
        add_buckets();
    struct request_record *shared = SEGMENT_ADD(recorder_segment, request);
    request = &batch[count % BATCH];
    request->is_private = !shared;
    request->record = shared ? shared : &private_records[count % BATCH];
    count++;
    return request;
}
