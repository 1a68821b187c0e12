#!/usr/bin/env bash
# Verdicts and findings on programs that use mpi4py and NumPy.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# ranks WAY [OPTION]...
ranks() {
    rm -rf out
    run profile-ranks -n 2 "${@:2}" "$PYTHON" "$PROGRAMS/ranks.py" "$1"
}

assert_blames_the_exception() {
    assertEquals "KeyError: 'missing' (rank 1, $(line_of ranks.py fail))" "$(summary | jq -r .text)"
}

test_a_deadlock_names_each_call_as_it_was_written() {
    ranks exchange --hang-timeout 1.5
    assert_verdict "MPI_Mprobe from 1, in comm.recv, called at $(line_of ranks.py first)" \
        "MPI_Mprobe from 0, in comm.recv, called at $(line_of ranks.py second)"
    assert_json "$(summary)" '.stacks | all(.frames | any(.function == "<module>"))'
}

test_an_exception_that_strands_the_others_is_told_while_the_job_runs() {
    profile-ranks -n 2 "$PYTHON" "$PROGRAMS/ranks.py" silent 2>log &
    assertTrue "wait_until 60 grep -q 'cannot recover: KeyError at $(line_of ranks.py fail)' log"
    kill $!
    wait $!
    assert_blames_the_exception
}

test_an_exception_that_becomes_mpi_abort() {
    local way
    for way in hook caught; do
        ranks $way
        assert_blames_the_exception
    done
    rm -r out
    cp "$PROGRAMS/ranks.py" .
    run profile-ranks -n 2 "$PYTHON" -m mpi4py ranks.py fail
    assert_blames_the_exception
    assert_json "$(summary)" ".where.file == \"$PWD/ranks.py\""
}

test_a_flood_of_generated_code_leaves_room_for_the_script() {
    run profile-ranks -n 2 "$PYTHON" -m mpi4py "$PROGRAMS/ranks.py" generate
    assert_blames_the_exception
}

test_a_rank_that_waits_for_the_gil_hangs_the_job() {
    ranks gil --hang-timeout 2
    assert_status 124
    assert_verdict "rank 1 waits for the GIL, in gil at $(line_of ways.py gil)"
}

# assert_paused ARGUMENT...: pause-ranks finds both ranks of steps.py at their lines.
assert_paused() {
    await_stack "$(line_of steps.py barrier)" "$@"
    await_stack "$(line_of steps.py read)" "$@"
    assert_has "$OUT" Solver.wait
    assert_lacks "$OUT" _PyEval_
}

test_every_view_has_the_scripts_lines() {
    mkfifo go
    profile-ranks --trace -n 2 "$PYTHON" "$PROGRAMS/steps.py" 2>log &
    wait_until 120 test -e ready
    assert_paused out
    assert_paused --pid $!
    timeout 20 sh -c 'echo >go'
    wait $!
    assert_has "$(merge-profiles --show sites --all out)" "MPI_Allreduce from Solver.step at $(line_of steps.py reduce)"
    assert_matches "$(merge-profiles --show files --all out | grep 'field.\.h5')" 'Solver.save at steps.py:'
    assert_has "$(merge-profiles --format chrome out)" "Solver.step at $(line_of steps.py reduce)"
    assert_has "$(merge-profiles --format folded out)" '<module>;Solver.step;Solver.step.<locals>.<genexpr> '
    local format
    for format in callgrind csv json svg; do
        run merge-profiles --format $format out
        assert_has "$OUT" Solver.step
        assert_lacks "$OUT" _PyEval_EvalFrame
    done
    assert_has "$(cat out/2*/report.html)" 'sum(i * i for i in range(1000))'
}

test_traps_spare_imports_and_errstate_and_stop_at_the_scripts_line() {
    printf '%s\n' 'import numpy' 'zeros = numpy.zeros(4)' \
        'with numpy.errstate(invalid="ignore"): zeros / zeros' \
        'with numpy.errstate(under="ignore"): zeros / zeros' >nan.py
    run profile-ranks --launcher none --trap-fpe "$PYTHON" nan.py
    assert_verdict SIGFPE nan.py:4
}

test_traps_spare_lapacks_own_check_for_infinities() {
    echo 'int ieeeck_(volatile float zero) { return 1 / zero > 1; }
          int ilaenv_(void) { return ieeeck_(0); }' >lapack.c
    cc -shared -fPIC lapack.c -o lapack_like.so
    echo 'import ctypes; ilaenv = ctypes.CDLL("./lapack_like.so").ilaenv_' >linalg.py
    run profile-ranks --launcher none --trap-fpe "$PYTHON" -c 'import linalg; print(linalg.ilaenv())'
    assert_status 0
    assertEquals 0 "$OUT"
}

test_an_installed_program_is_placed_in_its_own_package() {
    mkdir -p site-packages/{app,helper}
    printf '%s\n' 'import helper' 'def step(): helper.fail()' 'step()' >site-packages/app/__main__.py
    echo 'def fail(): raise OSError("no")' >site-packages/helper/__init__.py
    PYTHONPATH=$PWD/site-packages run profile-ranks --launcher none "$PYTHON" -m app
    assert_verdict '__main__.py:2)'

    rm -r out
    mkdir bin
    printf '%s\n' 'def importlib_load_entry_point(): import app.__main__' 'importlib_load_entry_point()' >bin/app
    PYTHONPATH=$PWD/site-packages run profile-ranks --launcher none "$PYTHON" bin/app
    assert_verdict '__main__.py:2)'
}

test_findings_on_imports_and_on_a_loop() {
    printf '%s\n' 'import time' 'time.sleep(1.2)' >slow.py
    printf '%s\n' 'import sys' 'import slow' >main.py
    run profile-ranks --launcher none "$PYTHON" main.py
    assert_json "$(summary)" '.findings | any(.kind == "python_imports" and .where.line == 2 and
        (.text | test("opens [1-9].*main.py:2")))'
    rm -r out
    printf '%s\n' 'import time' 'def work():' '    while time.process_time() < 1.3:' \
        '        for i in range(20000):' '            i * i' 'work()' >loop.py
    run profile-ranks --launcher none "$PYTHON" loop.py
    assert_json "$(summary)" '.findings | map(select(.kind == "python_loop") | .where.line) == [3]'
}

run_tests "$@"
