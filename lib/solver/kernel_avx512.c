/* kernel_avx512.c: eight cells at a time. */
#include "solver/kernel.h"

#ifdef __x86_64__
#include <immintrin.h>

#define VECTOR_CODE __attribute__((target("avx512f")))
typedef __m512d vector;
enum { UNALIGNED = false };

VECTOR_CODE static inline vector splat(double value)
{
    return _mm512_set1_pd(value);
}

VECTOR_CODE static inline vector multiply_add(vector a, vector b, vector c)
{
    return _mm512_fmadd_pd(a, b, c);
}

VECTOR_CODE static inline vector shift_in_before(vector before, vector here)
{
    return (vector)_mm512_alignr_epi64((__m512i)here, (__m512i)before, 7);
}

VECTOR_CODE static inline vector shift_in_after(vector here, vector after)
{
    return (vector)_mm512_alignr_epi64((__m512i)after, (__m512i)here, 1);
}

#include "solver/kernel_loops.h"

static bool runs_here(void)
{
    return __builtin_cpu_supports("avx512f");
}

const struct kernel kernel_avx512 = {"avx512", runs_here, step_block, fill_ghosts, 272, 0};
#endif
