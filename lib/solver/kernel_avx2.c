/* kernel_avx2.c: four cells at a time. */
#include "solver/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx2,fma")))
typedef __m256d vector;
enum { UNALIGNED = true }; /* a shift by one cell takes two instructions, and by two cells one */

VECTOR_CODE static inline vector splat(double value)
{
    return _mm256_set1_pd(value);
}

VECTOR_CODE static inline vector multiply_add(vector a, vector b, vector c)
{
    return _mm256_fmadd_pd(a, b, c);
}

VECTOR_CODE static inline vector shift_in_before(vector before, vector here)
{
    return _mm256_permute2f128_pd(before, here, 0x21);
}

VECTOR_CODE static inline vector shift_in_after(vector here, vector after)
{
    return shift_in_before(here, after);
}

#include "solver/kernel_loops.h"

static bool runs_here(void)
{
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
}

const struct kernel kernel_avx2 = {"avx2", runs_here, step_block, fill_ghosts, 1024, LANES};
#endif
