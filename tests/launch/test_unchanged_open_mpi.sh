#!/usr/bin/env bash
# With and without Rankwise, under Open MPI's mpirun.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=unchanged.sh
source "$ROOT/tests/launch/unchanged.sh"
LAUNCHER=(mpirun) OBSERVE=$BUILD/tests/launch/observe

suite() {
    add_tests_from "$ROOT/tests/launch/unchanged.sh"
}

run_tests "$@"
