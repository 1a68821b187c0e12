#!/usr/bin/env bash
# Living beside the program's own signal handlers.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    build faults faults.c -O1 -fopenmp
    build handlers.so handlers.c -shared -fPIC
    build recovers recovers.c
}

# expect_both HABIT MODE CAUSE: installed before us or after, theirs runs and ours records.
expect_both() {
    local status preload
    run env HANDLER="$1" LD_PRELOAD="$SUITE/handlers.so" "$SUITE/faults" "$2" 2>/dev/null
    status=$STATUS
    for preload in "$RUNTIME $SUITE/handlers.so" "$SUITE/handlers.so $RUNTIME"; do
        HANDLER=$1 PRELOAD=$preload recorded "$SUITE/faults" "$2"
        assert_status "$status"
        assertEquals handled "$OUT"
        assert_has "$TRACE" "cause: $3"
        assert_fails_at faults.c "$2"
    done
}

test_the_fault_is_recorded_however_their_handler_ends() {
    for habit in exit abort raise return once; do
        expect_both $habit write 'SIGSEGV writing address 0x0'
        expect_both $habit assert 'SIGABRT from a failed assertion'
    done
}

test_a_handler_that_dies_of_a_smashed_stack() {
    expect_both trace smash 'SIGSEGV writing address 0x0'
    HANDLER=trace PRELOAD="$RUNTIME $SUITE/handlers.so" recorded "$SUITE/faults" return
    assert_status 139
    assert_has "$TRACE" 'cause: SIGSEGV'
}

test_a_handler_with_no_stack_to_run_on_still_does_not_run() {
    HANDLER="exit" PRELOAD="$RUNTIME $SUITE/handlers.so" recorded "$SUITE/faults" overflow
    assert_status 139
    assertEquals '' "$OUT"
    assert_has "$TRACE" 'stack overflow'
}

test_a_handler_stuck_on_mallocs_lock_is_reported_and_ended() {
    HANDLER=allocate RANKWISE_SAMPLE_HZ=100 PRELOAD="$RUNTIME $SUITE/handlers.so" \
        recorded "$SUITE/faults" heap
    assert_status 139
    assertEquals handled "$OUT"
    assert_fails_at faults.c heap
}

test_a_program_that_recovers_sees_no_difference_and_has_not_crashed() {
    run "$SUITE/recovers"
    local alone=$OUT
    assert_has "$alone" 'repaired: 1000'
    for preload in "$RUNTIME" "$RUNTIME $MPI_RUNTIME" "$MPI_RUNTIME $RUNTIME"; do
        RANKWISE_SAMPLE_HZ=1000 PRELOAD=$preload recorded "$SUITE/recovers"
        assert_status 0
        assertEquals "$alone" "$OUT"
        assertEquals '' "$TRACE"
    done
}

test_a_later_failure_is_not_blamed_on_a_fault_that_was_survived() {
    recorded "$SUITE/recovers" exit
    assert_status 5
    assertEquals '' "$TRACE"
    recorded "$SUITE/recovers" crash
    assert_fails_at recovers.c later
}

test_pythons_fault_handler_and_keyboard_interrupt() {
    recorded /usr/bin/python3 -X faulthandler -c 'import ctypes; ctypes.string_at(8)'
    assert_status 139
    assert_has "$ERR" 'Fatal Python error: Segmentation fault'
    assert_matches "$TRACE" 'cause: SIGSEGV reading address 0x[08]'
    assert_whole
    recorded /usr/bin/python3 -c 'import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
try: signal.raise_signal(signal.SIGINT)
except KeyboardInterrupt: print("caught")'
    assertEquals 'caught 0 ' "$OUT $STATUS $TRACE"
}

test_gfortrans_backtrace() {
    printf '%s\n' 'integer, pointer :: p => null()' 'p = 1' end >null.f90
    gfortran -g -o null null.f90
    recorded ./null
    assert_status 139
    assert_has "$ERR" 'Program received signal SIGSEGV'
    assert_has "$TRACE" 'cause: SIGSEGV writing address 0x0'
    assert_matches "$(frames)" '^MAIN__ at null.f90:2'
}

test_address_sanitizers_handler() {
    build sanitized faults.c -O1 -fopenmp -fsanitize=address -Wl,--no-as-needed "$RUNTIME" \
        "-Wl,-rpath,$BUILD/lib"
    run "$SUITE/sanitized" write
    TRACE=$(cat out/latest/Backtrace.0)
    assert_status 1
    assert_has "$ERR" 'AddressSanitizer: SEGV'
    assert_fails_at faults.c write
}

test_a_loader_error_before_our_constructors_harms_nothing() {
    cc -shared -fPIC "$ROOT/tests/runtime/crash/programs/early_dlerror.c" -o early.so -ldl
    run valgrind -q --error-exitcode=9 --soname-synonyms=somalloc=nouserintercepts --trace-children=yes \
        env LD_PRELOAD="$BUILD/lib/librankwise.so $PWD/early.so" true
    assert_status 0
    assert_has "$OUT" 'undefined symbol: no_such_function'
}

run_tests "$@"
