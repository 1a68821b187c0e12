#!/usr/bin/env bash
# With and without Rankwise, on a Slurm that tracks processes with cgroups, as most sites' does.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=unchanged.sh
source "$ROOT/tests/launch/unchanged.sh"
# shellcheck source=slurm_signals.sh
source "$ROOT/tests/launch/slurm_signals.sh"

suite() {
    add_tests_from "$ROOT/tests/launch/unchanged.sh"
    add_tests_from "$ROOT/tests/launch/slurm_signals.sh"
}

run_tests "$@"
