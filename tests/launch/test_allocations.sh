#!/usr/bin/env bash
# Telling a rank from a shell or a script, wherever Slurm's variables have been inherited.
# shellcheck disable=SC2016 # the tasks' own shells expand these
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() {
    ((UID != 0)) || CLUSTER_HIDEPID=1
    # shellcheck disable=SC2119 # no extra configuration
    cluster_start
}
suite_teardown() { cluster_stop; }
case_teardown() { cluster_cancel_all; }

assert_one_run_of() {
    assertEquals "$(cat log)" 1 "$(find out -name .live | wc -l)"
    assert_ranks "length == $1 and all(.complete)"
}

# type_into COMMAND LINE: LINE is typed at the interactive shell that COMMAND gives.
type_into() {
    rm -rf out
    timeout 120 script -qec "$1 bash --norc" /dev/null >log <<<"$2; exit"
}

test_at_the_shell_of_srun_pty_both_ways_of_starting_give_one_run() {
    local shell='srun --nodes=2 --ntasks=2 --pty'
    type_into "$shell" 'srun --overlap --mpi=pmix profile-ranks act'
    assert_one_run_of 2
    type_into "$shell" 'profile-ranks -n 2 act'
    assert_one_run_of 2
    type_into 'srun --ntasks=1 --cpus-per-task=3 --mpi=pmix --pty' 'profile-ranks -n 3 act'
    assert_one_run_of 3
}

test_at_the_shell_of_salloc_it_starts_the_allocations_tasks() {
    type_into 'salloc --nodes=2 --ntasks=3' 'profile-ranks act'
    assert_one_run_of 3
}

test_a_job_submitted_from_a_rank_is_a_job_of_its_own() {
    srun --ntasks=1 --mpi=pmix profile-ranks --out first --no-collect \
        sbatch --quiet --nodes=2 --ntasks=2 --output=log \
        --wrap 'exec profile-ranks --out out sh -c "echo \$RANKWISE_RUN_DIR; exec act"'
    cluster_wait
    assert_one_run_of 2
    assert_has "$(<log)" "$(realpath out/latest)"
}

test_mpiexec_inside_a_step_is_the_nearer_launcher() {
    "${MPICH_MPICC:-mpicc.mpich}" -g "$ROOT/tests/launch/programs/act.c" -o act-mpich
    srun --ntasks=1 --mpi=pmix "${MPICH_MPIEXEC:-mpiexec.mpich}" -launcher fork -hosts localhost -n 3 \
        profile-ranks ./act-mpich >log 2>&1
    assert_one_run_of 3
}

test_a_heterogeneous_step_inside_a_job_is_one_run() {
    sbatch --quiet --nodes=2 --ntasks=4 --ntasks-per-node=2 --output=log \
        --wrap 'srun --mpi=pmix -N1 -n1 profile-ranks act : -N1 -n2 profile-ranks act'
    cluster_wait
    assert_one_run_of 3
}

test_a_failed_task_ends_none_of_the_others_that_we_started() {
    salloc --quiet --nodes=2 --ntasks=2 profile-ranks --launcher 'srun --mpi=none' sh -c '
        [ "$SLURM_PROCID" = 0 ] && exit 7
        until [ -e out/latest/n1.prof ]; do sleep 0.05; done; sleep 1; echo survived' >log 2>&1
    assertEquals 7 $?
    assert_has "$(<log)" survived
}

test_after_srun_a_failure_has_its_verdict_in_the_log_once() {
    local deed
    for deed in 'crash 2' 'abort 1 5'; do
        sbatch --quiet --nodes=2 --ntasks=3 --output=log --wrap "srun --mpi=pmix profile-ranks act $deed"
        cluster_wait
        assertEquals "$(<log)" 1 "$(grep -c '^Rankwise: ' log)"
        assert_json "$(<out/latest/summary.json)" ".ranks_at_fault == [${deed:6:1}]"
        assertTrue 'no report' '[ -s out/latest/report.html ]'
    done
}

test_a_user_who_cannot_see_slurms_processes_gets_each_signal_once() {
    ((UID == 0)) || skip 'hidepid needs root' || return 0
    local as_nobody=(cluster_run setpriv --reuid=65534 --regid=65534 --clear-groups) id
    # That user may not be able to reach the checkout.
    mkdir -p "$CLUSTER"/nobody/{bin,lib,share/rankwise} && cd "$CLUSTER/nobody" && chmod 777 . || return
    cp "$ROOT/bin/profile-ranks" "$BUILD/tests/launch/observe" bin && cp -L "$BUILD/lib/librankwise-mpi.so" lib
    id=$("${as_nobody[@]}" env -u TMPDIR sbatch --parsable --nodes=2 --ntasks=2 --output=log \
        --wrap 'ps -e | grep -c slurmstepd; srun --mpi=pmix bin/profile-ranks --no-collect bin/observe 0 wait')
    await_ranks 2
    scancel --signal=USR1 "$id"
    wait_until 60 test -s signals.0 -a -s signals.1
    sleep 0.3
    touch go
    cluster_wait
    assertEquals '0 USR1 USR1' "$({ head -n 1 log && cat signals.*; } | paste -sd ' ')"
}

# `make test-time-limit` waits for the real limit.
test_ranks_of_the_scripts_own_mpirun_are_judged_before_the_time_limit() {
    mkdir near && printf '#!/bin/sh\necho 0:15\n' >near/squeue && chmod +x near/squeue
    sbatch --quiet --nodes=1 --ntasks=2 --output=stdout --error=log \
        --wrap 'PATH=$PWD/near:$PATH mpirun -n 2 profile-ranks act dawdle 1'
    wait_until 120 grep -qs '^Saved in' log
    assert_matches "$(<log)" 'within seconds of its time limit.*still running'
    assertTrue 'no report' '[ -s out/latest/report.html ]'
    touch go
    cluster_wait
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
    assert_has "$(<log)" 'all 2 ranks finished normally'
    assert_lacks "$(<stdout)" 'ankwise'
}

run_tests "$@"
