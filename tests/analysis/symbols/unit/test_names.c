#include "../../../support/unit.h"

#include "analysis/symbols/names.h"
#include "analysis/symbols/symbols.h"
#include "common/memory.h"

#include <stdlib.h>

static const struct {
    const char *symbol, *in_short, *in_full;
} names[] = {
    {"update_halo", "update_halo", "update_halo"},
    {"relax.constprop.0.cold", "relax", "relax.constprop.0.cold"},
    {"main._omp_fn.1", "main", "main._omp_fn.1"},
    {".omp_outlined.", ".omp_outlined", ".omp_outlined."},
    {"memcpy@@GLIBC_2.14", "memcpy", "memcpy"},
    {"__solver_MOD_relax", "relax", "solver::relax"},
    {"_QMsolverPrelax", "relax", "solver::relax"},
    {"solver_mp_relax_", "relax", "solver::relax"},
    {"_ZN4demo6updateIdEEvi", "demo::update<double>", "void demo::update<double>(int)"},
    {"_ZN4demo4stepEv.cold", "demo::step", "demo::step() [clone .cold]"},
    {"_ZNK12_GLOBAL__N_11KltERKS0_", "K::operator<", NULL},
    {"_ZZ4mainENKUliE_clEi", "main::{lambda#1}::operator()", NULL},
    {"_ZSteqIcEbPT_S1_", "std::operator==<char>", NULL},
    {"_ZStlsIcEvPT_", "std::operator<< <char>", NULL},
    {"_ZN1AcvbEv", "A::operator bool", NULL},
    {"_Znam", "operator new[]", NULL},
    {"_Z4nameB5cxx11v", "name", "name[abi:cxx11]()"},
    {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEED2Ev",
     "std::__cxx11::basic_string<...>::~basic_string", NULL},
    {"_Z", "_Z", "_Z"},
};

static void test_names_are_the_ones_that_people_use(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        char *in_short = name_in_short(names[i].symbol), *in_full = name_in_full(names[i].symbol);
        assert_string_equal(in_short, names[i].in_short);
        if (names[i].in_full)
            assert_string_equal(in_full, names[i].in_full);
        free(in_short);
        free(in_full);
    }
}

static void test_any_name_has_a_short_form(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 20000; round++) {
        char *name = name_in_full(names[round % COUNT_OF(names)].symbol);
        random_damage(&seed, name, strlen(name));
        char *in_short = name_in_short(name);
        assert_true(*in_short || !*name);
        free(in_short);
        free(name);
    }
}

static void test_whose_code_it_is(void **state)
{
    (void)state;
    static const struct {
        bool own;
        const char *symbol, *file, *module;
    } cases[] = {
        {true, "step", "/home/me/step.c", "/home/me/app"},
        {true, NULL, NULL, "/usr/bin/pisoFoam"},
        {true, "_ZN4Foam6divideEv", NULL, "/usr/lib/libOpenFOAM.so"},
        {true, "mix", NULL, "/home/me/libmpiano.so"},
        {true, "fold", NULL, "/home/me/libcells.so.2"},
        {true, "free", "/home/me/pool.cpp", "/home/me/app"},
        {false, "raise", "/build/glibc/signal/raise.c", "/lib/x86_64-linux-gnu/libc.so.6"},
        {false, NULL, NULL, "/usr/lib64/libpthread-2.28.so"},
        {false, NULL, NULL, "/home/me/ompi/lib/openmpi/mca_pml_ob1.so"},
        {false, NULL, NULL, "/opt/cray/lib/libmpi_gnu_91.so.12"},
        {false, NULL, NULL, "/usr/lib/libgfortran.so.5.0.0"},
        {false, NULL, NULL, "/home/me/rankwise/lib/librankwise-mpi-mpich.so"},
        {false, NULL, NULL, "[vdso]"},
        {false, "at", "/opt/gcc/13/include/c++/13/bits/stl_vector.h", "/home/me/app"},
        {false, "memcpy", "/usr/include/bits/string_fortified.h", "/home/me/app"},
        {false, "PMPI_Send", NULL, "/home/me/static_app"},
        {false, "_ZN5amrex5AbortEPKc", "/home/me/amrex/AMReX.H", "/home/me/app"},
        {false, "call_init", "elf/./elf/dl-init.c", NULL},
    };
    struct symbols *symbols = symbols_open(NULL);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        if (symbols_frame(symbols, cases[i].symbol, cases[i].file, 1, cases[i].module).own !=
            cases[i].own)
            fail_msg("case %zu", i);
    symbols_close(symbols);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_names_are_the_ones_that_people_use),
                                       cmocka_unit_test(test_any_name_has_a_short_form),
                                       cmocka_unit_test(test_whose_code_it_is)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
