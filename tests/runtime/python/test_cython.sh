#!/usr/bin/env bash
# Modules that Cython compiled.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    mkdir physics
    cp "$PROGRAMS/kernel.pyx" physics
    touch physics/__init__.py
    "$PYTHON" -m cython physics/kernel.pyx 2>/dev/null
    cc -g -shared -fPIC -I"$(config INCLUDEPY)" physics/kernel.c -o physics/kernel.so
    printf '%s\n' 'from physics import kernel' 'def visit(): kernel.Mesh().smooth(5)' \
        'kernel.once_more(visit)' >main.py
}

test_a_crash_has_the_functions_and_lines_of_the_pyx_file() {
    run debug-ranks --ranks 0 --launcher none "$PYTHON" "$SUITE/main.py"
    assert_verdict SIGSEGV "$(line_of kernel.pyx read)"
    assert_has "$ERR" 'cdef double value = cells[i]'
    assert_has "$ERR" "Values on rank 0 in read_cell at $(line_of kernel.pyx read)"
    assert_has "$ERR" ' cells = 0x0'
    assert_matches "$(first_stack)" '^read_cell;Mesh.smooth;.*visit;.*;once_more;.*<module>'
    assert_has "$ERR" "Mesh.smooth at $SUITE/physics/$(line_of kernel.pyx smooth)"
    assert_has "$ERR" "once_more at $SUITE/physics/$(line_of kernel.pyx once)"
}

test_an_exception_is_placed_in_the_pyx_file() {
    local out=$PWD/out
    (cd "$SUITE" && run profile-ranks --out "$out" --launcher none "$PYTHON" -c 'from physics import kernel; kernel.fail()')
    assert_verdict "ValueError: no cells (rank 0, $(line_of kernel.pyx fail))"
}

test_without_the_generated_c_the_scripts_line_is_named() {
    mv "$SUITE/physics/kernel.c" .
    run profile-ranks --launcher none "$PYTHON" "$SUITE/main.py"
    mv kernel.c "$SUITE/physics"
    assert_verdict main.py:2
    assert_matches "$(first_stack)" '^read_cell;Mesh.smooth;'
}

run_tests "$@"
