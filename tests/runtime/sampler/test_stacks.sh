#!/usr/bin/env bash
# Where each thread is: on request, and however the rank ends.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    build O0 waiting.c -O0
    build O2 waiting.c -O2
    COMPILER=mpicc build in_mpi in_mpi.c -O2
}

# supervise TIMES PROGRAM: ask for stacks that many times, then SIGKILL it.
supervise() {
    rm -rf out
    run "$BUILD/tests/runtime/sampler/ask_stacks" "$1" \
        "RANKWISE_RANK_PID=\$\$ LD_PRELOAD='$RUNTIME' exec '$2' hang"
    assertEquals '0 ' "$STATUS $ERR"
}

assert_other_threads_placed() {
    local stacks
    stacks=$(dump | jq '.stacks | map(select(.main | not))')
    assert_json "$stacks" 'length == 3 and all(.cut | not)'
    assert_json "$stacks" 'any((.stack | test("start_thread;computing$")) and (.blocked | not))'
    assert_json "$stacks" 'any((.stack | test("start_thread;polling;_*poll")) and .blocked)'
    assert_json "$stacks" 'any((.stack | test("start_thread;littering;locking;.*lock")) and .blocked)'
}

test_all_threads_answer_and_no_sleep_is_broken() {
    for setting in O0:250 O2:250 O2:0 O0:1; do
        RANKWISE_SAMPLE_HZ=${setting#*:} supervise 20 "$SUITE/${setting%:*}"
        assert_other_threads_placed
        assert_json "$(dump)" 'any(.stacks[]; .main and (.stack | test("main;(ending;)?polling")))'
    done
}

test_old_return_addresses_in_an_array_are_not_taken_for_callers() {
    for calls in -fplt -fno-plt; do
        build litter$calls litter.c -O2 $calls
        RANKWISE_SAMPLE_HZ=250 recorded "$SUITE/litter$calls"
        assert_json "$(dump)" '[.samples[].stack | select(test("asleep"))]
            | length > 0 and all(test("^;_start;.*;main;asleep"))'
    done
}

test_a_killed_rank_has_a_last_known_place() {
    supervise 0 "$SUITE/O2"
    assert_other_threads_placed
    RANKWISE_SAMPLE_HZ=0 supervise 0 "$SUITE/O2"
    assert_json "$(dump)" '.stacks | length == 4'
}

test_a_terminating_signal_takes_every_stack() {
    recorded "$SUITE/O0" stop
    assert_status 143
    assert_other_threads_placed
    assert_json "$(dump)" 'all(.stacks[]; .stopped)'
}

# About one tick in fifteen comes just as the asking thread is looking at the one that it asked.
test_a_running_thread_answers_whenever_its_tick_comes() {
    local counts=
    for _ in {1..50}; do
        recorded "$SUITE/O0" stop
        counts+=$(dump | jq '.stacks | length')
    done
    assertEquals '' "${counts//4/}"
}

test_the_place_of_an_exit_is_kept() {
    for how in exit _exit; do
        RANKWISE_SAMPLE_HZ=100 recorded "$SUITE/O2" $how
        assertEquals '' "$TRACE"
        assert_json "$(dump)" '.stacks | map(select(.exited).stack) | length == 1 and
            (.[0] | test("main;ending"))'
    done
}

# fail_in_mpi MODE: rank 1 of 2 fails, with no supervisor.
fail_in_mpi() {
    rm -rf out
    run mpirun -n 2 -x LD_PRELOAD="$MPI_RUNTIME" --mca odls_base_sigkill_timeout 0 \
        "$SUITE/in_mpi" 0 "$1"
    TRACE=$(cat out/latest/Backtrace.*)
    assertEquals Backtrace.1 "$(cd out/latest && echo Backtrace.*)"
    assert_fails_at in_mpi.c "$1"
}

test_failures_in_mpi() {
    fail_in_mpi abort
    assert_status 7
    assert_has "$TRACE" $'cause: MPI_Abort with code 7\nkind: mpi_abort\ncode: 7\n'
    fail_in_mpi error
    assert_matches "$TRACE" $'kind: mpi_error\n.*message: [^\n]*invalid rank.*mpi: MPI_Send\n'
    fail_in_mpi fault
    assert_matches "$TRACE" $'SIGSEGV reading address 0x8\n.*mpi: MPI_Send\n'
}

run_tests "$@"
