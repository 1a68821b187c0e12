#!/usr/bin/env bash
# Python's frames in one process. `make test-pythons` runs this on other interpreters too.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# way NAME [OPTION]...
way() {
    cp "$PROGRAMS/ways.py" .
    run profile-ranks --launcher none "${@:2}" "$PYTHON" ways.py "$1"
}

stop_when_ready() {
    rm -rf out ready
    profile-ranks --launcher none "$PYTHON" "$PROGRAMS/ways.py" "$1" 2>log &
    wait_until 20 test -e ready
    kill $!
    wait $!
}

config() {
    "$PYTHON" -c "import sysconfig; print(sysconfig.get_config_var('$1'))"
}

test_the_offsets_are_those_of_its_headers() {
    local headers row
    headers=$(config INCLUDEPY)
    assertTrue "cc -w -I${headers@Q} -I${headers@Q}/internal ${PROGRAMS@Q}/print_layout.c -o print"
    row=$(./print | tr -d ' \n')
    assert_has "$row" code_size
    assert_has "$(tr -d ' \n' <"$ROOT/lib/common/cpython/layouts.def")" "$row"
}

# A thread, a callback from C, a generator, and a name that is not ASCII.
test_a_crash_has_the_stack_that_faulthandler_prints() {
    local frames truth
    way crash
    truth=$(sed -nE 's/^  File "(.*)", line ([0-9]+) in .*/\1:\2/p' <<<"$ERR")
    frames=$(summary | jq '.stacks[0].frames')
    assert_has "$truth" "$(line_of ways.py crash)"
    assertEquals "$truth" "$(jq -r '.[] | select(.file and .file == .module) | "\(.file):\(.line)"' <<<"$frames")"
    assert_matches "$(jq -r 'map(.function) | join(";")' <<<"$frames")" \
        'ffi_call;.*string_at;größe;Grid\.cells;Grid\.total\.<locals>\.compare;.*qsort.*;Grid\.total;'
    assert_lacks "$frames" _PyEval_
    assert_verdict SIGSEGV "$(line_of ways.py crash)"
    assert_has "$(parse-backtrace --full out)" _PyEval_EvalFrameDefault

    echo 'pass' >ways.py
    assert_has "$(collect-job out 2>&1)" 'return ctypes.string_at(8)'
}

test_an_exception_is_placed_in_the_script_and_not_the_library() {
    way raises
    assert_status 1
    assert_verdict 'JSONDecodeError: Expecting' "$(line_of ways.py raises))"
}

test_waits_for_a_lock_and_for_the_gil_are_named() {
    stop_when_ready lock
    assert_verdict "waits for a Python lock, in lock at $(line_of ways.py lock)"
    [[ $(config Py_GIL_DISABLED) != 1 ]] || return 0
    stop_when_ready gil
    assert_verdict "waits for the GIL, in gil at $(line_of ways.py gil)"
}

test_samples_outlive_a_sigkill() {
    way split
    assert_has "$(merge-profiles --format folded out)" '<module>;split;spin_more;spin '
}

test_a_reused_address_gives_no_old_line() {
    run profile-ranks --launcher none "$PYTHON" "$PROGRAMS/ways.py" generate 5000
    assert_verdict 'last.py:3'
}

test_pause_ranks_attaches() {
    "$PYTHON" "$PROGRAMS/ways.py" lock &
    wait_until 20 test -e ready
    run pause-ranks --pid $!
    kill $!
    assert_matches "$OUT" "$(line_of ways.py lock)"
    assert_lacks "$OUT" _PyEval_
}

test_debug_ranks_logs_the_stack_and_locals() {
    run debug-ranks --ranks 0 --launcher none "$PYTHON" "$PROGRAMS/ways.py" crash
    local part
    for part in "größe () at $PROGRAMS/$(line_of ways.py crash)" 'step = -7' "name = 'halo'" \
        'ratio = 0.25' 'done = True' 'big = 1099511627776'; do
        assert_has "$(cat out/2*/0.gdb.log)" "$part"
    done
    assert_has "$ERR" 'ratio = 0.25'
}

test_an_embedded_interpreter() {
    local libdir
    libdir=$(config LIBDIR)
    c++ -g -rdynamic -I"$(config INCLUDEPY)" "$PROGRAMS/host.cpp" -o host -L"$libdir" \
        -Wl,-rpath,"$libdir" -lpython"$(config LDVERSION)"
    PYTHONHOME=$(config prefix) run profile-ranks --launcher none ./host
    assert_verdict "$(line_of host.cpp fault)"
    assert_matches "$(summary | jq -r '.stacks[0].frames | map(.function) | join(";")')" \
        '^host_fault;.*ffi_call;.*;steer;<module>;main;'
}

test_it_can_be_switched_off() {
    RANKWISE_OFF=python way crash
    assert_has "$(summary | jq .stacks)" _PyEval_EvalFrameDefault
    assert_lacks "$(summary | jq .stacks)" Grid.cells
}

run_tests "$@"
