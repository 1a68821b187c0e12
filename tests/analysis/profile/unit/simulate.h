/* simulate.h: ranks with chosen figures, saved and merged as real ones are. A tick is 1 ns. */
#ifndef RANKWISE_TESTS_SIMULATE_H
#define RANKWISE_TESTS_SIMULATE_H

#include "../../../support/unit.h"

#include "analysis/merge/merge.h"
#include "rundir/records/mpi_calls.h"
#include "rundir/records/segment.h"

#include <math.h>

#define assert_near(value, expected) assert_true(is_near((value), (expected)))
bool is_near(double value, double expected);

static inline uint64_t ticks_of(double seconds)
{
    return (uint64_t)llround(seconds * 1e9);
}

/* cmocka's set-up and teardown of a test that simulates a run. */
int simulate_begin(void **state);
int simulate_end(void **state);
#define simulated_test(test) cmocka_unit_test_setup_teardown(test, simulate_begin, simulate_end)

/* A rank that used MPI, had a core of its own on "node0", and ended well. */
struct segment *simulate_rank(int32_t rank, int32_t ranks, double wall_s);
void simulate_host(struct segment *rank, const char *host, const char *cores);

struct zone_record *simulate_zone(struct segment *rank, const char *name, uint64_t calls,
                                  double inclusive_s, double exclusive_s);
/* CALLS calls that each sent BYTES. */
struct mpi_record *simulate_calls(struct segment *rank, enum mpi_call call, uint64_t calls,
                                  uint64_t bytes, double time_s);
uint32_t simulate_region(struct segment *rank, const char *name, uint32_t parent, double time_s);
struct file_record *simulate_writes(struct segment *rank, const char *path, uint64_t calls,
                                    uint64_t bytes, double time_s);
/* The code address of a function in this program. */
uint64_t simulate_code(struct segment *rank, void (*function)(void));
struct sample_record *simulate_sample(struct segment *rank, const struct sample_record *parent,
                                      uint64_t code, double running_s);

/* Save the ranks so far as one file, forget them, and give its path, which lasts for the test. */
const char *simulate_save(void);
/* Save the ranks and merge them. The profile lasts for the test, unless it is taken. */
const struct profile *simulate_merge(void);
struct profile *simulate_take(void);

/* What the format of that name writes, which lasts until the next call. */
const char *simulate_export(const struct profile *profile, const char *format);

#endif
