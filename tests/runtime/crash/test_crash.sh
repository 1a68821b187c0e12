#!/usr/bin/env bash
# What a crash leaves behind, for a program that knows nothing of us.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    mkdir "a b"
    build O0 faults.c -O0 -fopenmp -no-pie
    build "a b/O2" faults.c -O2 -fopenmp -pie -fPIE
    build first.so library.c -O2 -shared -fPIC -DFRAME=200
    build second.so library.c -O2 -shared -fPIC -DFRAME=400
    COMPILER=c++ build exceptions exceptions.cpp -O1
    FAULTS="$SUITE/a b/O2"
}

# expect MODE CAUSE: with and without optimisation, the cause, the line and the usual status.
expect() {
    local program status
    for program in "$SUITE/O0" "$FAULTS"; do
        run "$program" "$1" 2>/dev/null
        status=$STATUS
        recorded "$program" "$1"
        assert_status "$status"
        assert_matches "$TRACE" $'\n'"cause: $2"$'\n'
        assert_fails_at faults.c "$1"
        assert_has "$(frames)" "$(place faults.c main)"
        assert_whole
    done
}

test_bad_accesses_give_the_address_and_the_direction() {
    expect write 'SIGSEGV writing address 0x0'
    assert_has "$TRACE" $'signal: 11\naddress: 0x0\naccess: write\n'
    expect read 'SIGSEGV reading address 0x10'
    expect call 'SIGSEGV jumping to address 0x0'
    expect bus 'SIGBUS reading address 0x[0-9a-f]+'
}

test_bad_instructions() {
    expect illegal 'SIG(ILL \(a trap that the compiler put there\)|TRAP)'
    [[ $(uname -m) == aarch64 ]] || expect divide 'SIGFPE \(integer division by zero\)'
}

test_abort_and_assertion_text() {
    expect abort 'SIGABRT from abort\(\)'
    assert_lacks "$TRACE" message:
    expect assert 'SIGABRT from a failed assertion'
    assert_has "$TRACE" "Assertion \`zero > one' failed."$'\n'
}

test_faults_inside_malloc() {
    expect heap 'SIG(SEGV|ABRT) .*'
    expect twice 'SIGABRT from abort\(\)'
    assert_has "$TRACE" 'message: free(): double free'
}

test_the_file_says_who_when_and_which_build() {
    local before=$(($(date +%s) * 1000000000))
    OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 recorded "$FAULTS" write
    assertEquals Backtrace.2 "$(basename out/latest/Backtrace.*)"
    assert_has "$TRACE" $'rank: 2\nranks: 4\nthread: 0\n'"host: $(uname -n)"
    assert_has "$TRACE" "module: $(readelf -n "$FAULTS" | sed -n 's/.*Build ID: //p') $FAULTS"
    assertTrue "(($(sed -n 's/^time_ns: //p' <<<"$TRACE") - $before < 200000000000))"
    assert_has "$ERR" "rank 2: SIGSEGV writing address 0x0; the stack is in $PWD/out/"
    assert_json "$(dump)" '.signalled and .status == 11'
}

test_stack_overflow_is_folded_and_reaches_main() {
    recorded "$FAULTS" overflow
    assert_status 139
    assert_has "$TRACE" 'SIGSEGV (stack overflow)'
    assert_matches "$TRACE" 'repeat: last 2 frames, [0-9]{5,} more times'
    assert_has "$(frames)" "$(place faults.c main)"
    assertTrue "(($(wc -l <<<"$TRACE") < 30))"
    recorded "$FAULTS" array
    assert_has "$TRACE" 'SIGSEGV (stack overflow)'
    assert_matches "$(frames)" '^large_array .*main at'
}

test_stack_overflow_in_other_threads() {
    for mode in openmp c11; do
        recorded "$FAULTS" $mode
        assert_status 139
        assertEquals Backtrace.0.1 "$(basename out/latest/Backtrace.*)"
        assert_matches "$TRACE" 'stack overflow.*repeat: last 2 frames'
        assert_whole
    done
}

test_threads_that_fail_together_leave_one_whole_file() {
    recorded "$FAULTS" threads
    assert_status 139
    assertEquals 1 "$(grep -c '^Rankwise backtrace' <<<"$TRACE")"
    assert_whole
}

test_an_exit_during_the_report_does_not_hide_the_crash() {
    recorded "$FAULTS" meanwhile
    assert_status 139
    assert_whole
}

test_a_library_loaded_where_another_was() {
    RANKWISE_SAMPLE_HZ=1000 recorded "$FAULTS" library "$SUITE/first.so" "$SUITE/second.so"
    assert_has "$TRACE" "#0 $SUITE/second.so+"
    assert_fails_at library.c store
    assert_has "$(frames)" in_library
    assert_whole
    assert_json "$(dump)" 'any(.samples[].stack; test("in_library;store$"))'
}

test_a_smashed_stack_keeps_what_is_sound() {
    recorded "$SUITE/O0" smash
    assert_status 139
    assert_fails_at faults.c smash
    assert_matches "$TRACE" $'\nend$'
}

test_a_fault_in_a_handler_shows_what_it_interrupted() {
    recorded "$FAULTS" handler
    assert_matches "$(frames)" "write_null .*faulty_handler .*$(place faults.c handler)"
    assert_whole
}

test_a_forked_childs_crash_is_not_the_ranks() {
    recorded "$FAULTS" child
    assert_status 0
    assertEquals '' "$TRACE"
}

test_uncaught_exceptions_give_type_text_and_the_throw() {
    for how in pointer noexcept thread plain; do
        recorded "$SUITE/exceptions" $how
        assert_status 134
        assert_has "$TRACE" $'kind: exception\nsignal: 6\nexception: 8diverged\n'
        assert_has "$TRACE" 'message: residual\nis 1e300'
    done
    assert_fails_at exceptions.cpp throw
    recorded "$SUITE/exceptions" int
    assert_has "$TRACE" $'exception: i\nrank'
    recorded "$SUITE/exceptions" caught
    assert_has "$TRACE" $'kind: abort\nsignal: 6\nrank'
}

# stop_with SIGNAL [PRELOAD]: signal the program once it waits.
stop_with() {
    "${RECORDED[@]}" "$RUNTIME" env --default-signal=INT "$FAULTS" wait >ready 2>/dev/null &
    wait_until 60 test -s ready
    wait_until 60 grep -q ') S ' /proc/$!/stat
    kill -s "$1" $!
    wait $! 2>/dev/null
    STATUS=$?
    TRACE=$(cat out/latest/Backtrace.* 2>/dev/null)
    rm ready
}

test_ctrl_c_writes_a_backtrace_and_the_profile() {
    stop_with INT
    assert_status 130
    assert_has "$TRACE" $'cause: SIGINT\nkind: stopped'
    assert_fails_at faults.c wait
    assert_json "$(dump)" '.stacks[0] | .stopped and (.stack | test("main;wait_for_signal"))'
}

test_ranks_ended_after_a_crash_write_no_backtrace() {
    export RANKWISE_RUN=job OMPI_COMM_WORLD_SIZE=3
    OMPI_COMM_WORLD_RANK=0 stop_with TERM
    assert_status 143
    OMPI_COMM_WORLD_RANK=1 run "${RECORDED[@]}" "$RUNTIME" "$FAULTS" write 2>/dev/null
    OMPI_COMM_WORLD_RANK=2 stop_with TERM
    assertEquals 'Backtrace.0 Backtrace.1' "$(cd out/job && echo Backtrace.*)"
    assert_json "$(dump | jq -s)" 'map(select(.rank == 2))[0].stacks[0].stopped'
    unset RANKWISE_RUN OMPI_COMM_WORLD_SIZE
}

test_with_nowhere_to_write_the_stack_goes_to_stderr() {
    touch file
    RANKWISE_OUT=file/out recorded "$FAULTS" write
    assert_status 139
    assert_matches "$ERR" $'Rankwise backtrace 1\ncause: SIGSEGV.*\n#0 '
}

run_tests "$@"
