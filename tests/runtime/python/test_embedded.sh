#!/usr/bin/env bash
# An interpreter inside another program. `make test-pythons` runs this on other interpreters too.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

STEER=$'import ctypes\ndef steer(): ctypes.CDLL(None).host_fault(None)\nsteer()'

suite_setup() {
    SHARED=$(config LIBDIR)/libpython$(config LDVERSION).so
    STATIC=$(config LIBPL)/libpython$(config LDVERSION).a
    PYTHON_PREFIX=$(config prefix)
    c++ -g -c -I"$(config INCLUDEPY)" "$PROGRAMS/host.cpp" -o host.o
    cc -g "$PROGRAMS/opener.c" -o opener -ldl
}

# has LIBRARY: conda-forge has no static one, and a shared one is a package of its own from 3.15.
has() {
    [[ -e $1 ]] || skip "this Python has no $1"
}

# hosted PROGRAM ARGUMENT...
hosted() {
    rm -rf out
    run profile-ranks --launcher none env PYTHONHOME="$PYTHON_PREFIX" "$@"
}

# link_statically OPTION...
link_statically() {
    # shellcheck disable=SC2046 # a list of options
    c++ -no-pie "$@" "$SUITE/host.o" "$STATIC" -o host $(config LIBS) $(config SYSLIBS) \
        $(config LOCALMODLIBS | grep -oE '(^| )-l\S+')
}

test_a_shared_library() {
    has "$SHARED" || return 0
    c++ -rdynamic "$SUITE/host.o" "$SHARED" -Wl,-rpath,"${SHARED%/*}" -o host
    hosted ./host "$STEER"
    assert_verdict "$(line_of host.cpp fault)"
    assert_matches "$(first_stack)" '^host_fault;.*ffi_call;.*;steer;<module>;main;'
}

test_a_static_library() {
    has "$STATIC" || return 0
    link_statically -rdynamic
    hosted ./host "$STEER"
    assert_verdict "$(line_of host.cpp fault)"
    assert_matches "$(first_stack)" '^host_fault;.*ffi_call;.*;steer;<module>;.*main;'
    assert_lacks "$(first_stack)" _PyEval_

    PYTHONHOME=$PYTHON_PREFIX ./host "import runpy, sys; sys.argv = ['', 'lock']; runpy.run_path('$PROGRAMS/ways.py')" &
    await_stack "$(line_of ways.py lock).*$(line_of host.cpp run)" --pid $!
    kill $!
}

test_a_static_library_that_exports_nothing_gets_a_note() {
    has "$STATIC" || return 0
    link_statically
    hosted ./host 'import posix; posix.abort()'
    assert_matches "$(first_stack)" '_PyEval_EvalFrameDefault;.*main'
    assert_has "$ERR" 'link it with -rdynamic'
}

test_a_library_that_is_opened_later() {
    has "$SHARED" || return 0
    cp "$PROGRAMS/ways.py" .
    hosted "$SUITE/opener" "$SHARED" "import runpy, sys; sys.argv = ['', 'crash']; runpy.run_path('$PWD/ways.py')"
    assert_verdict "$(line_of ways.py crash)"
    assert_has "$(first_stack)" 'string_at;größe;Grid.cells;'
    assert_lacks "$(first_stack)" _PyEval_

    hosted "$SUITE/opener" "$SHARED" pass abort
    assert_verdict SIGABRT "$(line_of opener.c abort)"
}

test_an_unknown_version_gets_native_frames_and_a_note() {
    echo 'const char *Py_GetVersion(void) { return "3.99.0 (main)"; }
          int main(void) { return *(volatile int *)0; }' >future.c
    cc -g -rdynamic future.c -o future
    hosted ./future
    assert_verdict future.c:2
    assert_has "$ERR" 'Python 3.99.0 cannot be read'
}

run_tests "$@"
