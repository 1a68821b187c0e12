#include "solver/world.h"

#include "common/error.h"
#include "launch/slurm/allocation.h"

#include <limits.h>
#include <mpi.h>
#include <omp.h>
#include <rankwise_debug.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#ifndef HEAT_CUDA
#define HEAT_CUDA false
#endif

static bool aborts;
static MPI_Comm node; /* the ranks that share memory with this one */

static bool has_launcher(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK") ||
           slurm_is_below_step() || getenv("ALPS_APP_PE");
}

static bool on_one_node(void)
{
    const char *size = getenv("OMPI_COMM_WORLD_SIZE"), *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (size && here)
        return strcmp(size, here) == 0;
    return !has_launcher();
}

/* Open MPI takes longer than a small run to probe for networks, and to start a daemon for a
 * process that has no launcher. Neither is of use on one node. */
static void start_quickly(void)
{
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    /* All such processes would share one session folder, and remove it from under each other. */
    if (!has_launcher())
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    /* Sending from a GPU's memory takes other transports, and the settings are not read yet. */
    if (!HEAT_CUDA && on_one_node() && !getenv("OMPI_MCA_pml") && !getenv("OMPI_MCA_btl") &&
        !getenv("OMPI_MCA_mtl")) {
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self,vader", 0);
    }
}

void world_start(void)
{
    start_quickly();
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
}

void world_finish(void)
{
    MPI_Comm_free(&node);
    MPI_Finalize();
}

int world_rank(void)
{
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return rank;
}

int world_local_rank(void)
{
    int rank;
    MPI_Comm_rank(node, &rank);
    return rank;
}

static int size_of(MPI_Comm comm)
{
    int size;
    MPI_Comm_size(comm, &size);
    return size;
}

int world_size(void)
{
    return size_of(MPI_COMM_WORLD);
}

bool world_spans_nodes(void)
{
    return size_of(node) < world_size();
}

/* Left alone, OpenMP would give each of several ranks all the cores that they share. */
static int share_of_cores(void)
{
    cpu_set_t cores;
    CPU_ZERO(&cores);
    sched_getaffinity(0, sizeof cores, &cores);
    MPI_Allreduce(MPI_IN_PLACE, &cores, sizeof cores, MPI_BYTE, MPI_BOR, node);
    return MAX(1, CPU_COUNT(&cores) / size_of(node));
}

int world_threads(void)
{
    int threads = omp_get_max_threads();
    /* With places, OpenMP has already bound this thread to one of them. */
    if (world_any(!getenv("OMP_NUM_THREADS") && omp_get_num_places() == 0)) {
        int share = share_of_cores();
        threads = MIN(threads, share);
    }
    MPI_Allreduce(MPI_IN_PLACE, &threads, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    return threads;
}

void world_abort_on_failure(bool on)
{
    aborts = on;
}

int world_agree(int status, struct error *err)
{
    if (status < 0 && aborts)
        rankwise_abort("%s", err->text);
    int first = status < 0 ? world_rank() : INT_MAX;
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    if (first == INT_MAX)
        return 0;
    MPI_Bcast(err, sizeof *err, MPI_BYTE, first, MPI_COMM_WORLD);
    return -1;
}

bool world_any(bool condition)
{
    int any = condition;
    MPI_Allreduce(MPI_IN_PLACE, &any, 1, MPI_INT, MPI_LOR, MPI_COMM_WORLD);
    return any;
}

void world_share(void *bytes, size_t size)
{
    MPI_Bcast(bytes, (int)size, MPI_BYTE, 0, MPI_COMM_WORLD);
}
