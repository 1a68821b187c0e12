#!/usr/bin/env bash
# collect-job inside and after real Slurm jobs that share one folder of runs.
source "$(dirname "$0")/../../support/common.sh"
source "$ROOT/tests/support/cluster.sh"

FAULTS=$BUILD/tests/analysis/zoo/O2/c

suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }

# batch NAME SCRIPT [OPTION]...: prints the job's id once it has ended.
batch() {
    sbatch --parsable -n 2 -o "$1.log" "${@:3}" --wrap "$2" && cluster_wait
}

test_a_script_of_three_steps_is_judged_by_the_one_that_crashed() {
    local job
    job=$(batch steps "srun profile-ranks true; srun --mpi=pmix profile-ranks $FAULTS null_write 1
        profile-ranks -n 1 sleep 0; collect-job --format json out >inside.json")
    assert_json "$(<inside.json)" ".job == \"$job\" and .outcome == \"crashed\" and .ranks_at_fault == [1] and
        [.steps[] | .program + \" \" + .outcome] == [\"true ok\", \"c crashed\", \"sleep ok\"]"
    batch typo 'srun profile-ranks --hang-timeout ten true; collect-job out' >/dev/null
    assert_matches "$(<typo.log)" 'Rankwise: job [0-9]+: failed.no rank of job'
    assertEquals "$(<inside.json)" "$(collect-job --format json out)"
}

test_after_srun_the_programs_message_reaches_the_log_and_the_report_unasked() {
    mpicc -g -w "$ROOT/tests/analysis/causes/programs/c.c" -o mesh
    batch refused 'srun --mpi=pmix profile-ranks ./mesh error_code' >/dev/null
    assert_matches "$(<refused.log)" 'aborted.cell 17 has a negative volume \(rank 1, c.c:[0-9]+\)'
    assert_has "$(<out/latest/report.html)" 'negative volume'
}

# Task 0 asks for its verdict only once task 1 has left a newer run.
test_a_task_of_an_array_gets_its_own_verdict() {
    # shellcheck disable=SC2016 # for the job's shell
    batch %a 'task=$SLURM_ARRAY_TASK_ID
        if [ $task = 0 ]; then srun profile-ranks false; else until [ -e 0.ran ]; do sleep 0.1; done; srun profile-ranks true; fi
        touch $task.ran; until [ -e 1.ran ]; do sleep 0.1; done
        collect-job --format json out >$task.json' --array 0-1 -n 1 >/dev/null
    assert_json "$(<0.json)" '.outcome == "failed"'
    assert_json "$(<1.json)" '.outcome == "ok"'
}

run_tests "$@"
