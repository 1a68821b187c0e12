#!/usr/bin/env bash
# Python's frames in one process. `make test-pythons` runs this on other interpreters too.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# way NAME [OPTION]...
way() {
    cp "$PROGRAMS/ways.py" .
    run profile-ranks --launcher none "${@:2}" "$PYTHON" ways.py "$1"
}

# stop_in WAY PATTERN: end the run once pause-ranks shows that it is there.
stop_in() {
    rm -rf out
    profile-ranks --launcher none "$PYTHON" "$PROGRAMS/ways.py" "$1" 2>log &
    await_stack "$2" out
    kill $!
    wait $!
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
    stop_in lock "Python lock.*$(line_of ways.py lock)"
    assert_verdict "waits for a Python lock, in lock at $(line_of ways.py lock)"
    [[ $(config Py_GIL_DISABLED) != 1 ]] || return 0
    stop_in gil "the GIL.*$(line_of ways.py gil)"
    assert_verdict "waits for the GIL, in gil at $(line_of ways.py gil)"
}

test_samples_outlive_a_sigkill_and_an_edit() {
    way split
    sed -i '1i edited = True' ways.py
    assert_has "$(merge-profiles --format folded out 2>&1)" '<module>;split;spin_more;spin '
    assert_matches "$(merge-profiles --show lines --all out 2>&1)" "$(line_of ways.py spin) +i \* i"
}

test_a_script_edited_before_it_is_collected_is_shown_as_it_ran() {
    way crash --no-collect
    sed -i '1i edited = True' ways.py
    touch -d '1 minute' ways.py
    assert_matches "$(collect-job out 2>&1)" '> +[0-9]+ \| +return ctypes.string_at'

    rm out/2*/{scripts.json,symbols.txt}
    run collect-job out
    assert_verdict "$(line_of ways.py crash)"
    assert_lacks "$OUT$ERR" 'step, name, ratio'
}

test_a_script_is_copied_while_it_runs() {
    cp "$PROGRAMS/ways.py" .
    profile-ranks --launcher none "$PYTHON" ways.py lock 2>log &
    await_stack "Python lock.*$(line_of ways.py lock)" out
    assertTrue 'wait_until 60 compgen -G "out/2*/scripts.json"'
    rm ways.py
    kill $!
    wait $!
    assert_has "$(cat out/2*/symbols.txt)" 'held.acquire()  # @lock'
    assert_json "$(cat out/2*/scripts.json)" ".version == 1 and (.scripts | keys) == [\"$PWD/ways.py\"]"
}

test_a_virtual_environment() {
    "$PYTHON" -m venv --without-pip env
    echo 'import ctypes; read = lambda: ctypes.string_at(8)' >"$(echo env/lib/python3*/site-packages)/helper.py"
    printf '%s\n' 'import helper' 'helper.read()' >main.py
    run profile-ranks --launcher none env/bin/python main.py
    assert_verdict 'main.py:2'
    assert_has "$(first_stack)" 'string_at;<lambda>;<module>'
}

test_a_reused_address_gives_no_old_line() {
    run profile-ranks --launcher none "$PYTHON" "$PROGRAMS/ways.py" generate 5000
    assert_verdict 'last.py:3'
}

test_the_first_format_of_copied_scripts_is_read() {
    run profile-ranks --launcher none --no-collect "$PYTHON" "$PROGRAMS/ways.py" generate 0
    cp "$ROOT/tests/data/scripts_v1.json" "$(echo out/2*/)scripts.json"
    assert_has "$(collect-job out 2>&1)" '# as it ran'
}

test_pause_ranks_attaches() {
    "$PYTHON" "$PROGRAMS/ways.py" lock &
    await_stack "Python lock.*$(line_of ways.py lock)" --pid $!
    assert_lacks "$OUT" _PyEval_
    run pause-ranks --locals --pid $!
    kill $!
    assert_has "$OUT" 'held = _thread.lock object'
    [[ $(config Py_GIL_DISABLED) != 1 ]] || return 0
    "$PYTHON" "$PROGRAMS/ways.py" gil &
    await_stack "the GIL.*$(line_of ways.py gil)" --pid $!
    kill $!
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

test_debug_ranks_shows_the_variables_of_a_script_without_functions() {
    printf '%s\n' 'import ctypes' 'from math import *' 'globals().update({f"v{i}": i for i in range(300)})' \
        'step, gone, sizes = 41, 1, {2: 3}' 'del gone' 'ctypes.string_at(8)' >flat.py
    run debug-ranks --ranks 0 --launcher none "$PYTHON" flat.py
    assert_matches "$ERR" 'Values on rank 0 in <module> at flat.py:6 '
    assert_matches "$(cat out/2*/0.gdb.log)" 'v299 = 299[[:space:]]+step = 41[[:space:]]+sizes = dict of 1'
}

test_it_can_be_switched_off() {
    RANKWISE_OFF=python way crash
    assert_has "$(summary | jq .stacks)" _PyEval_EvalFrameDefault
    assert_lacks "$(summary | jq .stacks)" Grid.cells
}

run_tests "$@"
