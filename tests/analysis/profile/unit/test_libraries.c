#include "simulate.h"

#include "analysis/tables/libraries.h"
#include "common/memory.h"

static void code_is_known_by_its_module_or_function(void **state)
{
    (void)state;
    static const struct {
        const char *module, *function, *file, *kind;
    } cases[] = {
        {"/usr/bin/pw.x", NULL, NULL, "the program"},
        {"/usr/lib/libgromacs_mpi.so.7.0.0", NULL, NULL, "the program"},
        {"/home/a/libmodel.so", "dgemm_driver", NULL, "the program"},
        {"/usr/lib/libfftw3f.so.3.6.10", NULL, NULL, "FFT"},
        {"/opt/mkl/libmkl_avx2.so.2", "mkl_dft_avx2_compute", NULL, "FFT"},
        {"/opt/mkl/libmkl_avx2.so.2", NULL, NULL, "BLAS"},
        {"/usr/lib/blas/libblas.so.3.11.0", "zgemm_", NULL, "reference BLAS"},
        {"/usr/lib64/libblas.so.3.8.0", NULL, NULL, "reference BLAS"},
        {"/home/a/app", "dgemm", "/src/BLAS/dgemm.f", "reference BLAS"},
        {"/home/a/app", "dgemm_kernel_HASWELL", NULL, "BLAS"},
        {"/usr/lib/openblas-pthread/libblas.so.3", "dgemm_", NULL, "BLAS"},
        {"/usr/lib/atlas/libblas.so.3.10.3", NULL, NULL, "BLAS"},
        {"/usr/lib/lapack/liblapack.so.3.11.0", NULL, NULL, "LAPACK"},
        {"/usr/lib/libgomp.so.1.0.0", NULL, NULL, "OpenMP"},
        {"/usr/lib/libopen-pal.so.40.30.2", NULL, NULL, "MPI"},
        {"/lib64/libm-2.28.so", NULL, NULL, "maths functions"},
        {"/lib64/libc.so.6", "memcpy", NULL, "system and language libraries"},
        {NULL, NULL, NULL, "unknown code"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct frame frame = {
            .module = cases[i].module, .function = cases[i].function, .file = cases[i].file};
        assert_string_equal(library_kind_name(library_kind_of(&frame)), cases[i].kind);
    }
}

static struct sample_record *sample_in(struct segment *rank, const char *path, double time_s)
{
    struct module_record *module = SEGMENT_ADD(rank, module);
    module->path = segment_add_text(rank, path);
    return simulate_sample(rank, NULL, code_make(SEGMENT_ID(rank, module, module), 64), time_s);
}

static const struct profile *packaged_run(const char *blas, double blas_s)
{
    for (int i = 0; i < 2; i++) {
        struct segment *rank = simulate_rank(i, 2, 10);
        sample_in(rank, "/gone/app", 6 - blas_s);
        sample_in(rank, "/gone/app", 1)->call = CALL_Alltoall;
        sample_in(rank, "/gone/libfftw3.so.3", 2);
        sample_in(rank, "/gone/libfftw3f.so.3", 1);
        sample_in(rank, blas, blas_s);
    }
    return simulate_merge();
}

static void the_summary_adds_up_each_kind(void **state)
{
    (void)state;
    const struct profile *profile = packaged_run("/gone/libopenblas.so.0", 4);
    assert_contains(simulate_export(profile, "text"),
                    "Libraries         40.0%  BLAS (libopenblas.so.0)\n"
                    "                  30.0%  FFT (libfftw3.so.3)\n"
                    "                  20.0%  the program (app)\n"
                    "                  10.0%  MPI\n");
    assert_contains(simulate_export(profile, "csv"),
                    "libraries,/gone/libfftw3f.so.3,FFT,,,self_s,1,1,1,");
    assert_int_equal(profile->finding_count, 0);
}

static void reference_blas_is_a_finding_if_it_takes_time(void **state)
{
    (void)state;
    const struct profile *profile = packaged_run("/gone/libblas.so.3.11.0", 4);
    assert_int_equal(profile->finding_count, 1);
    assert_string_equal(profile->findings->kind, "reference_blas");
    assert_near(profile->findings->stake_s, 4);
    assert_int_equal(packaged_run("/gone/libblas.so.3.11.0", 0.5)->finding_count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(code_is_known_by_its_module_or_function),
        simulated_test(the_summary_adds_up_each_kind),
        simulated_test(reference_blas_is_a_finding_if_it_takes_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
