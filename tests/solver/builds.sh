#!/usr/bin/env bash
# Each of the solver's build switches, in a tree of its own. `make test-solver-builds` runs this.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PROBLEM=(n_cell='300 21 40' init=random bc_lo='periodic fixed periodic' bc_hi='periodic fixed periodic'
    nsteps=11 plot_int=11 plot_nfiles=1 amrex.fpe_trap_{invalid,zero,overflow}"=1")

suite_setup() {
    solve 1 "${PROBLEM[@]}"
    PATH=$SUITE/bin:$PATH
}

# build VARIABLE=VALUE...: over the last build.
build() {
    RUN_LIMIT=900 run env -u MAKEFLAGS make -C "$ROOT" "BUILD=$SUITE/build" "BIN=$SUITE/bin" "$@" \
        "$SUITE/bin/solver"
    assert_status 0
}

# built_with VARIABLE=VALUE...: such a build gives the standard build's bits.
built_with() {
    build "$@"
    OMP_NUM_THREADS=2 solve 2 "${PROBLEM[@]}"
    assert_same_bits "$SUITE/plt00011" plt00011
    SYMBOLS=$(nm "$SUITE/bin/solver")
}

# A debugger plants a wrong index in the first copy between arrays.
plant_bad_index() {
    run gdb -nx -batch -ex 'break array_check' -ex run -ex 'set var *(int *)cell = 77' \
        -ex delete -ex continue --args solver n_cell=8
}

test_debug() {
    built_with DEBUG=TRUE
    assert_has "$SYMBOLS" rankwise_assert_failed
    assert_has "$SYMBOLS" __stack_chk_fail
    plant_bad_index
    assert_matches "$ERR" 'index \(77,0,0\) is outside the box \(\(0,-[0-9],-[0-9]\) \(7,'
    # With the initial field skipped, the first step reads signalling NaNs.
    run gdb -nx -batch -ex 'break fill_product' -ex run -ex return -ex continue \
        --args solver amrex.fpe_trap_invalid=1
    assert_has "$OUT" SIGFPE
}

test_bound_check() {
    built_with BOUND_CHECK=TRUE
    assert_lacks "$SYMBOLS" rankwise_assert_failed
    plant_bad_index
    assert_has "$ERR" "is outside the box"
}

test_assertions_and_test() {
    built_with USE_ASSERTION=TRUE TEST=TRUE
    assert_has "$SYMBOLS" rankwise_assert_failed
    plant_bad_index
    assert_has "$OUT" "Finished at step 10"
}

test_sanitize() {
    built_with SANITIZE=TRUE
    assert_matches "$SYMBOLS" '__asan_report.*__ubsan_handle'
    solve 2 chk_int=10
    solve 3 restart=latest nsteps=12
}

test_without_hdf5() {
    built_with HDF5=0
    assert_lacks "$SYMBOLS" H5Fopen
    assert_lacks "$SYMBOLS" __asan_report
    refused "built without it" chk_int=1
}

test_mpich() {
    build MPICC=mpicc.mpich
    run mpiexec.mpich -n 2 solver "${PROBLEM[@]}"
    assert_status 0
    assert_same_bits "$SUITE/plt00011" plt00011
}

run_tests "$@"
