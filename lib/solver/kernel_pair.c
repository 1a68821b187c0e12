/* kernel_pair.c: two cells at a time, with NEON on Arm and in plain C on any other processor. */
#include "solver/kernel.h"

#include <math.h>

#define VECTOR_CODE
enum { UNALIGNED = false };

#ifdef __aarch64__
#include <arm_neon.h>

#define NAME "neon"
typedef float64x2_t vector;

static inline vector multiply_add(vector a, vector b, vector c)
{
    return vfmaq_f64(c, a, b);
}
#else
#define NAME "portable"
typedef double vector __attribute__((vector_size(2 * sizeof(double)), may_alias));

static inline vector multiply_add(vector a, vector b, vector c)
{
    return (vector){fma(a[0], b[0], c[0]), fma(a[1], b[1], c[1])};
}
#endif

static inline vector splat(double value)
{
    return (vector){value, value};
}

static inline vector shift_in_before(vector before, vector here)
{
    return (vector){before[1], here[0]};
}

static inline vector shift_in_after(vector here, vector after)
{
    return (vector){here[1], after[0]};
}

#include "solver/kernel_loops.h"

static bool runs_here(void)
{
    return true;
}

const struct kernel kernel_pair = {NAME, runs_here, step_block, fill_ghosts, 272, 0};
