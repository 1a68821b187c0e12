/* MPI_Init, MPI_Finalize and MPI_Abort. Whichever of a call's names is reached first records it. */
#include "runtime/core/symbol.h"
#include "runtime/crash/crash.h"
#include "runtime/mpi/errors.h"
#include "runtime/mpi/loans.h"
#include "runtime/mpi/parameters.h"
#include "runtime/mpi/request_table.h"
#include "runtime/python/exception.h"
#include "runtime/sampler/sampling.h"

/* Enough words for any of them, in C or Fortran; those that were not passed are never used. */
#define ANY_WORDS WORDS(first, second, third, fourth)
typedef int any_call(ANY_WORDS);

struct arguments {
    uintptr_t first, second, third, fourth;
};

static int pass_on(struct entry *entry, struct arguments given)
{
    return ((any_call *)entry_next(entry))(given.first, given.second, given.third, given.fourth);
}

static void finish(struct mpi_thread *c, enum mpi_call call)
{
    if (c) {
        sampling_close_call();
        call_returned(c);
        call_end_slowly(c, call, 0);
    }
}

/* The rest of the run is still recorded, and its profile shows that MPI was not. */
static void skip_unknown_mpi(void)
{
    recorder_segment->rank.flags &= ~RANK_WRAPS_MPI;
    recorder_keep();
    if (recorder_segment->rank.rank == 0)
        recorder_warn("MPI calls are not recorded",
                      "the program's MPI is not a shared MPI 3 library with the ABI of Open MPI, "
                      "MPICH or the MPI 5 standard");
}

/* Under a launcher that its MPI does not know, every process takes itself for rank 0 of 1. */
static void take_place_in_world(struct rank_record *rank)
{
    if (comm_world.local->size == 1 && rank->ranks > 1) {
        rank->flags |= RANK_ALONE;
        if (rank->rank == 0)
            recorder_warn("each process is alone in its MPI_COMM_WORLD",
                          "if you did not intend that, use the mpirun of the program's own MPI, or "
                          "give srun --mpi=pmix or pmi2");
    } else if (comm_world.local->size) {
        rank->ranks = comm_world.local->size;
        rank->rank = comm_world.rank;
    }
}

static void learn_about_world(void)
{
    int level = 0;
    host.Query_thread(&level);
    mpi_state.threaded = level == abi.thread_multiple;
    misuse_start();
    loans_start();
    comm_start();
    request_table_start();
    errors_start();
    take_place_in_world(&recorder_segment->rank);
}

static int init(struct entry *entry, struct caller caller, struct arguments given)
{
    static bool tried;
    entry_next(entry);
    if (__atomic_exchange_n(&tried, true, __ATOMIC_ACQ_REL))
        return pass_on(entry, given);
    host_withdraw_missing();
    if (!recorder_start(START_FOR_MPI))
        return pass_on(entry, given);

    if ((mpi_state.recording = host_open()))
        recorder_segment->rank.flags |= RANK_MPI_STARTED;
    else
        skip_unknown_mpi();

    struct mpi_thread *c = call_begin_slowly(entry, entry->call, caller);
    crash_library_starting();
    recorder_inside += !c; /* With no call in progress, MPI's files would pass for the program's. */
    int result = pass_on(entry, given);
    recorder_inside -= !c;
    crash_library_started();
    int started = false;
    if (c && host.Initialized(&started) == ABI_SUCCESS && started)
        learn_about_world();
    finish(c, entry->call);
    if (!started) {
        mpi_state.recording = false;
        mpi_ready = NULL;
    }
    return result;
}

static int finalize(struct entry *entry, struct caller caller, struct arguments given)
{
    struct mpi_thread *c = call_begin_slowly(entry, CALL_Finalize, caller);
    if (!c)
        return pass_on(entry, given);
    call_collective(c, &comm_world);
    int result = pass_on(entry, given);
    finish(c, CALL_Finalize);
    mpi_state.recording = false;
    mpi_ready = NULL;
    recorder_segment->rank.flags |= RANK_MPI_FINISHED;
    return result;
}

/* It is often called from an error handler, inside another call. */
static int abort_job(struct entry *entry, struct caller caller, struct arguments given)
{
    struct mpi_thread *c = call_begin_slowly(entry, CALL_Abort, caller);
    if (c)
        python_note_abort();
    if (errors_may_report()) {
        bool from_fortran = *entry->name == 'm';
        crash_mpi_abort(from_fortran ? *(const int *)given.second : (int)given.second);
    }
    int result = pass_on(entry, given);
    finish(c, CALL_Abort);
    return result;
}

#define LIFECYCLE_SYMBOL(symbol, id, action)                                                       \
    SYMBOL(int, symbol, ANY_WORDS)                                                                 \
    {                                                                                              \
        static struct entry entry = {.name = #symbol, .call = id};                                 \
        return action(&entry, CALLER, (struct arguments){first, second, third, fourth});           \
    }

#define LIFECYCLE(Name, name, action)                                                              \
    LIFECYCLE_SYMBOL(MPI_##Name, CALL_##Name, action)                                              \
    LIFECYCLE_SYMBOL(PMPI_##Name, CALL_##Name, action)                                             \
    LIFECYCLE_SYMBOL(mpi_##name##_, CALL_##Name, action)                                           \
    LIFECYCLE_SYMBOL(mpi_##name##_f08_, CALL_##Name, action)

LIFECYCLE(Init, init, init)
LIFECYCLE(Init_thread, init_thread, init)
LIFECYCLE(Finalize, finalize, finalize)
LIFECYCLE(Abort, abort, abort_job)
