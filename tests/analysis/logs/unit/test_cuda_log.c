/* The logs follow the forms in NVIDIA's manuals. None was written by a real run. */
#include "../../../support/unit.h"

#include "analysis/logs/cuda_log.h"
#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

#define P "========= "
#define HOST                                                                                       \
    P "    Saved host backtrace up to driver entry point at kernel launch time\n" P                \
      "        Host Frame: main [0xae61] in app\n=========\n"

// clang-format off
static const struct sample {
    bool (*parse)(struct kernel_error *error, struct symbols *symbols, char *text);
    const char *text;
    const char *what, *kernel, *file; /* the file and line are the innermost frame's */
    int line;
    bool is_fatal;
} samples[] = {
    {sanitizer_log_parse,
     P "COMPUTE-SANITIZER\n"
     P "Program hit cudaErrorInvalidValue (error 1) on CUDA API call to cudaMemcpy.\n" HOST
     P "Invalid __global__ write of size 8 bytes\n"
     P "    at void sim::relax<double>(double *, int)+0x1a0 in /my files/relax.cu:31\n"
     P "    by thread (7,0,0) in block (2,0,0)\n"
     P "    Access to 0x7f10 is out of bounds\n" HOST
     P "Invalid __global__ read of size 4 bytes\n"
     P "    at later()+0x10 in later.cu:1\n",
     "Invalid __global__ write of size 8 bytes", "sim::relax<double>", "/my files/relax.cu", 31, true},
    {sanitizer_log_parse,
     P "Invalid __shared__ read of size 4 bytes\r\n"
     P "    at flux(int):0xb0 in flux.h:9\r\n"
     P "        Device Frame: advect(float *)+0x30 in advect.cu:44\r\n",
     "Invalid __shared__ read of size 4 bytes", "advect", "flux.h", 9, true},
    {sanitizer_log_parse,
     P "Invalid __global__ write of size 4 bytes\n"
     P "    at 0x70 in /src/old.cu:12:ns::fill(int *)\n",
     "Invalid __global__ write of size 4 bytes", "ns::fill", "/src/old.cu", 12, true},
    {sanitizer_log_parse,
     P "Uninitialized __global__ memory read of size 4 bytes\n"
     P "    at bare(int *)+0x60\n",
     "Uninitialized __global__ memory read of size 4 bytes", "bare", NULL, 0, false},
    {sanitizer_log_parse,
     P "Error: Race reported between Write access at total(int *)+0x90 in total.cu:41\n"
     P "    and Read access at total(int *)+0x100 in total.cu:51 [508 hazards]\n",
     "A race on shared memory", "total", "total.cu", 41, false},
    {sanitizer_log_parse, P "Leaked 64 bytes at 0x400200200\n" HOST P "ERROR SUMMARY: 1 error\n",
     NULL, NULL, NULL, 0, false},
    {cuda_gdb_log_parse,
     "\nCUDA Exception: Warp Illegal Address\n"
     "The exception was triggered at PC 0x7ffd10  relax(double*)  (relax.cu:31)\n\n"
     "Thread 1 \"app\" received signal CUDA_EXCEPTION_14, Warp Illegal Address.\n"
     "0x00007ffd30 in relax<<<(2,1,1),(32,1,1)>>> (u=0x7f00) at /src/relax.cu:33\n",
     "Warp Illegal Address", "relax", "/src/relax.cu", 31, true},
    {cuda_gdb_log_parse,
     "CUDA Exception: Warp Misaligned Address\n"
     "#0  0x0c8c6a0 in void fill<float>(State&)<<<(80,64,1),(16,16,1)>>> ()\n",
     "Warp Misaligned Address", "fill<float>", NULL, 0, true},
    {cuda_gdb_log_parse, "12\t    relax<<<2, 32>>>(u);\n", NULL, NULL, NULL, 0, false},
};
// clang-format on

static void finds_the_first_error_in_a_kernel(void **state)
{
    (void)state;
    struct symbols *symbols = symbols_open(NULL);
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++) {
        struct kernel_error error;
        char *text = xstrdup(sample->text);
        assert_int_equal(sample->parse(&error, symbols, text), sample->what != NULL);
        free(text);
        if (!sample->what)
            continue;
        assert_string_equal(error.what, sample->what);
        assert_int_equal(error.is_fatal, sample->is_fatal);
        assert_string_equal(error.stack.frames[error.stack.count - 1].frame.function,
                            sample->kernel);
        assert_ptr_equal(error.stack.frames[0].frame.file, symbols_string(symbols, sample->file));
        assert_int_equal(error.stack.frames[0].frame.line, sample->line);
        stack_clear(&error.stack);
    }
    symbols_close(symbols);
}

static void survives_cut_and_changed_logs(void **state)
{
    (void)state;
    static const char marks[] = " \n:()<+0";
    struct symbols *symbols = symbols_open(NULL);
    for (const struct sample *sample = samples; sample < samples + COUNT_OF(samples); sample++)
        for (size_t at = 0; sample->text[at]; at++)
            for (size_t mark = 0; mark < sizeof marks; mark++) {
                struct kernel_error error;
                char *text = xstrdup(sample->text);
                text[at] = marks[mark];
                if (sample->parse(&error, symbols, text))
                    assert_true(error.what && error.stack.frames[0].frame.function);
                stack_clear(&error.stack);
                free(text);
            }
    symbols_close(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_first_error_in_a_kernel),
                                       cmocka_unit_test(survives_cut_and_changed_logs)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
