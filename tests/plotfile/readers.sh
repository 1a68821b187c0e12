#!/usr/bin/env bash
# `make test-readers`: the readers that are too large to need for `make test`.
# PVPYTHON names ParaView's Python, and PYAMREX_PYTHON one that has pyAMReX.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
RUN_LIMIT=900

test_paraview() {
    run "${PVPYTHON:-pvpython}" "$ROOT/tests/plotfile/programs/with_paraview.py"
    assert_status 0
}

test_pyamrex() {
    local dim
    for dim in 1 2 3; do
        run "${PYAMREX_PYTHON:-$PYTHON}" -m with_pyamrex "$dim"
        assert_status 0
    done
}

test_what_amrex_writes_and_amrex_on_our_particles() {
    local dim
    for dim in 1 2 3; do
        run "${PYAMREX_PYTHON:-$PYTHON}" -m by_pyamrex "$dim"
        assert_status 0
    done
}

test_yt_on_every_sample() {
    EVERY_SAMPLE=1 run "$PYTHON" -m with_yt
    assert_status 0
}

run_tests "$@"
