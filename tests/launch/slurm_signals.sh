# shellcheck shell=bash
# Slurm's signals reach each rank once, however it tracks processes. Source this after unchanged.sh.
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
# shellcheck disable=SC2034 # read by unchanged.sh
LAUNCHER=(srun --nodes=2 --mpi=pmix) OBSERVE=$BUILD/tests/launch/observe
CLUSTER_KILL_WAIT=30

# shellcheck disable=SC2119 # no extra configuration
suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }
case_teardown() { cluster_cancel_all; }

# submit_command [exec]: a batch script of that one line. Sets ID.
submit_command() {
    printf '#!/bin/bash\n%s %s\n' "$1" "$(printf '%q ' "${COMMAND[@]}" "$OBSERVE" 0 wait)" >job
    [[ $1 ]] || echo 'echo $? >status' >>job
    ID=$(sbatch --parsable --nodes=2 --ntasks=2 --output=stdout --error=stderr job)
    wait_until 120 test -e ready.0 -a -e ready.1 || fail "the ranks did not start: $(<stderr)"
}

signalled_by() {
    scancel "$@" "$ID"
    await_signals
    touch go
    cluster_wait
}

step_warned() {
    submit_command ''
    signalled_by --signal=USR1
}

test_a_signal_to_the_steps_reaches_each_rank_once() {
    assert_unchanged step_warned
    assertEquals '0 USR1' "$(cat plain/status plain/signals.1 | paste -sd ' ')"
}

# As by sbatch --signal=B:USR1@SECONDS.
script_warned() {
    submit_command exec
    signalled_by --batch --signal=USR1
}

test_a_signal_to_the_batch_script_reaches_each_rank_once() {
    assert_unchanged script_warned
    assertEquals USR1 "$(<plain/signals.1)"
}

test_a_cancelled_job_gets_one_sigterm_and_leaves_its_verdict_and_report() {
    local way first
    for way in after: driver: driver:exec; do
        mkdir "$way" && cd "$way" || return
        set_command "${way%:*}"
        first=${way#*:}
        submit_command "$first"
        scancel "$ID"
        cluster_wait
        assertEquals "$way" 'TERM TERM' "$(cat signals.* | paste -sd ' ')"
        assertEquals "$way: $(<stderr)" 1 "$(grep -c '^the job was cancelled' stderr)"
        assertTrue "$way: no report" '[ -s out/latest/report.html ]'
        cd .. || return
    done
}
