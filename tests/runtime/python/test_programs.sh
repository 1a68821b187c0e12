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

test_traps_spare_imports_and_stop_at_the_scripts_line() {
    printf '%s\n' 'import numpy' 'zeros = numpy.zeros(4)' 'zeros / zeros' >nan.py
    run profile-ranks --launcher none --trap-fpe "$PYTHON" nan.py
    assert_verdict SIGFPE nan.py:3
}

test_an_installed_program_is_placed_in_its_own_package() {
    mkdir -p site-packages/{app,helper}
    printf '%s\n' 'import helper' 'def step(): helper.fail()' 'step()' >site-packages/app/__main__.py
    echo 'def fail(): raise OSError("no")' >site-packages/helper/__init__.py
    PYTHONPATH=$PWD/site-packages run profile-ranks --launcher none "$PYTHON" -m app
    assert_verdict '__main__.py:2)'
}

test_findings_on_imports_and_on_a_loop() {
    printf '%s\n' 'import time' 'time.sleep(1.2)' >slow.py
    run profile-ranks --launcher none "$PYTHON" -c 'import slow'
    assert_json "$(summary)" '.findings | any(.kind == "python_imports" and (.text | test("opens [1-9]")))'
    rm -r out
    printf '%s\n' 'import time' 'def work():' '    while time.process_time() < 1.3:' \
        '        for i in range(20000):' '            i * i' 'work()' >loop.py
    run profile-ranks --launcher none "$PYTHON" loop.py
    assert_json "$(summary)" '.findings | map(select(.kind | test("python")) | .where.line) == [3]'
}

run_tests "$@"
