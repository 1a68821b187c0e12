#!/usr/bin/env bash
# With and without Rankwise, on a Slurm that signals every process of a job.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=unchanged.sh
source "$ROOT/tests/launch/unchanged.sh"
# shellcheck source=slurm_signals.sh
source "$ROOT/tests/launch/slurm_signals.sh"
CLUSTER_TRACKER=linuxproc

suite() {
    add_tests_from "$ROOT/tests/launch/slurm_signals.sh"
}

run_tests "$@"
