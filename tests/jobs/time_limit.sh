#!/usr/bin/env bash
# Slurm's real time limit, which takes minutes to reach: `make test-requeue`.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }

test_one_job_is_warned_and_another_runs_out() {
    write_patient_program
    printf 'command: [./patient]\nslurm: {time: 1}\n' >job.yaml
    local job
    job=$(run-job job.yaml --run warned signal=USR2 signal_before=40 requeue=1 2>/dev/null)
    RUN_LIMIT=300 run run-job --wait --run late job.yaml
    assert_status 143
    assert_has "$ERR" 'Slurm says TIMEOUT'
    assert_json "$(collect-job --format json out/late)" '.outcome == "timeout"'

    assert_state out/warned '.state == "unfinished"'
    touch go
    scontrol update "jobid=$job" StartTime=now
    cluster_wait
    assert_state out/warned '.state == "ok" and .attempts == 2'
}

test_solver_is_warned_and_ends_bit_identical() {
    CHECKPOINT_STEPS=100000 start_endless_solver --time=1 --signal=B:USR1@25
    assert_solver_goes_on_bit_identical
}

run_tests "$@"
