#!/usr/bin/env bash
# Each planted fault once, and the hardest under both launchers. `make zoo` runs every one every way.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/analysis/zoo/zoo.sh"

UNDER_BOTH='c/(fp_in_thread|in_malloc|overflow|overflow_in_thread|plugin|own_handler|all_abort)$'

try_each_once() {
    local name turn=0 pairs=() ways=(O2-profile-mpirun O0-profile-mpirun O2-profile-srun)
    for name in $(zoo_cases "$1" | grep -vE "$UNDER_BOTH"); do
        pairs+=("$name" "${ways[turn++ % 3]}")
    done
    zoo_try "${pairs[@]}"
}

test_c() { try_each_once c; }
test_cpp() { try_each_once cpp; }
test_fortran() { try_each_once f90; }

test_the_hardest_under_both_launchers() {
    local name pairs=()
    for name in $(zoo_cases c | grep -E "$UNDER_BOTH"); do
        pairs+=("$name" O0-profile-mpirun "$name" O2-profile-srun)
    done
    zoo_try "${pairs[@]}"
    assert_has "$(cat c/own_handler/*-mpirun/output)" 'own handler ran'
    assert_has "$(cat c/own_handler/*-srun/output)" 'own handler ran'
    assert_matches "$(cat c/overflow/*-mpirun/output)" 'the last frame, [0-9]{4,} more times'
    assertEquals 'core files' '' "$(find . -name 'core*')"
}

test_under_gdb() {
    zoo_try cpp/throws O2-debug-srun f90/fp_zero O0-debug-mpirun c/exits O2-debug-mpirun
}

run_tests "$@"
