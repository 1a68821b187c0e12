#!/usr/bin/env bash
# Floating-point traps, signalling NaNs, and the calls in rankwise_debug.h.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    local linked
    read -ra linked < <(pkg-config --cflags --libs rankwise)
    build debugging debugging.c -O1 "${linked[@]}"
    build libnoisy.so noisy_start.c -shared -fPIC -Wl,-z,relro,-z,now
    local noisy=(-O1 -fopenmp "-Wl,--no-as-needed" "$SUITE/libnoisy.so")
    build arithmetic arithmetic.c "${noisy[@]}"
    COMPILER=mpicc build arithmetic_mpi arithmetic.c -DWITH_MPI "${noisy[@]}"
}

# Most Arm cores cannot trap, and the runtime then says so.
can_trap() {
    RANKWISE_TRAP_FPE=1 recorded "$SUITE/arithmetic"
    [[ $(uname -m) != aarch64 || $ERR != *'cannot trap floating-point'* ]] ||
        skip 'this processor cannot trap floating-point exceptions'
}

test_each_trap_stops_on_its_line_and_only_when_chosen() {
    can_trap || return 0
    local -A words=([invalid]='invalid floating-point operation'
        [zero]='floating-point division by zero' [overflow]='floating-point overflow')
    for trap in invalid zero overflow; do
        RANKWISE_TRAP_FPE=$trap recorded "$SUITE/arithmetic" invalid zero overflow
        assert_status 136
        assert_has "$TRACE" "cause: SIGFPE (${words[$trap]})"
        assert_fails_at arithmetic.c $trap
    done
    RANKWISE_TRAP_FPE='Zero, overflow' recorded "$SUITE/arithmetic" invalid overflow
    assert_fails_at arithmetic.c overflow
    RANKWISE_TRAP_FPE=0 recorded "$SUITE/arithmetic" invalid zero overflow
    assertEquals survived "$OUT$ERR"
    RANKWISE_TRAP_FPE=zer recorded "$SUITE/arithmetic" zero
    assert_has "$ERR" 'RANKWISE_TRAP_FPE must be 1, or a list from invalid,zero,overflow, but it has: zer'
}

test_traps_are_masked_in_hdf5s_start_and_armed_after() {
    can_trap || return 0
    RANKWISE_TRAP_FPE=1 recorded "$SUITE/arithmetic" H5open H5Fcreate overflow
    assert_fails_at arithmetic.c overflow
}

test_traps_are_masked_in_mpi_init_and_armed_after_in_every_thread() {
    can_trap || return 0
    RANKWISE_TRAP_FPE=1 OMPI_MCA_ess_singleton_isolated=1 PRELOAD=$MPI_RUNTIME \
        recorded "$SUITE/arithmetic_mpi" openmp
    assert_status 136
    assert_fails_at arithmetic.c zero
    assert_matches "$TRACE" 'thread: [1-9]'
    assert_matches "$ERR" '(Process received|Caught) signal' # Open MPI's handler, or UCX's
}

test_uninitialised_heap_memory_traps_where_it_is_used() {
    can_trap || return 0
    for call in malloc realloc aligned posix; do
        RANKWISE_INIT_SNAN=1 recorded "$SUITE/arithmetic" $call
        assert_fails_at arithmetic.c fresh
    done
    RANKWISE_INIT_SNAN=1 recorded "$SUITE/arithmetic" calloc kept
    assertEquals survived "$OUT"
    RANKWISE_TRAP_FPE=1 recorded "$SUITE/arithmetic" malloc
    assertEquals survived "$OUT"
}

test_assertions_and_aborts_with_either_library_in_charge() {
    for preload in "$RUNTIME" "$MPI_RUNTIME" "$RUNTIME $MPI_RUNTIME"; do
        PRELOAD=$preload recorded "$SUITE/debugging" assert
        assert_status 134
        assertEquals 'errno 2' "$OUT"
        assert_has "$ERR" "$(place debugging.c assert): Assertion \`strcmp(argv[i], \"assert\") != 0'"
        assert_has "$TRACE" 'kind: assertion'
        assert_has "$TRACE" $'zone: outer\nzone: in\\nner\n'
        assert_has "$(frames)" "$(place debugging.c assert)"

        PRELOAD=$preload recorded "$SUITE/debugging" abort
        assert_has "$TRACE" $'kind: abort\nsignal: 6\nmessage: step 7 diverged\n'
        assert_has "$(frames)" "$(place debugging.c abort)"

        PRELOAD=$preload recorded "$SUITE/debugging" uncaught abort
        assert_status 134
        assertEquals '' "$TRACE"
    done
}

test_traps_can_be_switched_at_run_time() {
    can_trap || return 0
    PRELOAD="$RUNTIME $MPI_RUNTIME" recorded "$SUITE/debugging" trap
    assert_fails_at debugging.c zero
    recorded "$SUITE/debugging" trap untrap
    assert_status 0
    RANKWISE_TRAP_FPE=1 recorded "$SUITE/debugging" untrap
    assert_status 136
}

test_printing_is_stamped_and_limited_to_rank_sets() {
    local stamp='\[rank 3 \+[0-9]+\.[0-9]{6}s\]'
    export OMPI_COMM_WORLD_SIZE=8
    OMPI_COMM_WORLD_RANK=3 recorded "$SUITE/debugging" abort
    assert_matches "$ERR" "^$stamp 2 arguments"$'\n'"$stamp chosen"$'\n'
    OMPI_COMM_WORLD_RANK=2 recorded "$SUITE/debugging"
    assert_matches "$ERR" '^\[rank 2 [^ ]* 1 arguments$'
    OMPI_COMM_WORLD_RANK=3 RANKWISE_PRINT_RANKS=0-2 recorded "$SUITE/debugging"
    assertEquals '' "$ERR"
    OMPI_COMM_WORLD_RANK=3 RANKWISE_PRINT_RANKS=first recorded "$SUITE/debugging"
    assert_matches "$ERR" 'not a set of ranks like 0,4-7: first.*chosen'
    unset OMPI_COMM_WORLD_SIZE
}

test_disabled_calls_need_no_library() {
    build disabled debugging.c -Wall -Wextra -Werror -DRANKWISE_DISABLE -I"$BUILD/include"
    run "$SUITE/disabled" trap assert
    assertEquals '0 ' "$STATUS $ERR"
    run "$SUITE/disabled" abort 2>/dev/null
    assertEquals '134 step 7 diverged' "$STATUS $ERR"
}

run_tests "$@"
