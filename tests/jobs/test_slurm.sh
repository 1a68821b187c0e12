#!/usr/bin/env bash
# Jobs on a real Slurm.
# shellcheck disable=SC2016 # quoted text here is for the job, or is expected of run-job
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() { cluster_start MaxArraySize=3; }
suite_teardown() { cluster_stop; }
case_teardown() { cluster_cancel_all; }

# submit [ARGUMENT]...: sets JOB.
submit() {
    run run-job job.yaml "$@"
    assert_status 0
    JOB=$OUT
}

test_headline_job() {
    ln -s "$ROOT/bin" bin
    JOB=$(PATH=$CLUSTER/bin:/usr/bin:/bin sbatch --parsable "$ROOT/jobs/heat.slurm" \
        solver.n_cell=16 solver.nsteps=4 solver.plot_int=4)
    cluster_wait
    assertEquals "$(cat slurm-*.out)" COMPLETED "$(cluster_state "$JOB")"
    assert_json "$(merge-profiles --format json out/*.prof)" '.ranks == 4 and .complete'
    assertTrue '[ -e out/latest/plt00004/Header ]'
}

test_times_mean_what_slurm_means() {
    local time words limit
    while IFS='|' read -r time words limit; do
        printf 'command: [env]\nslurm:\n  hold: true\n  time: %s\n' "$time" >job.yaml
        SBATCH_TIMELIMIT=3 submit </dev/null
        assert_has "$ERR" "for at most $words"$'\n'
        assert_has "$(scontrol show job "$JOB")" "TimeLimit=$limit "
    done <<'END'
12:00:00|12 hours|12:00:00
90|1 hour 30 minutes|01:30:00
1:30|1 minute 30 seconds, which Slurm rounds up to 2 minutes|00:02:00
1-12|1 day 12 hours|1-12:00:00
END
}

test_values_stay_text_submitted_either_way() {
    local comment='a "b" '\''c'\'' # $(touch pwned) \ d'
    write_awkward_job
    run run-job --wait --out '100%j a' job.yaml
    assert_status 0
    assert_awkward_job_ran
    assert_has "$(scontrol show job "${OUT%%$'\n'*}")" "Comment=$comment"$'\ntouch pwned'
    assert_has "$(<'100%j a/latest/job.log')" ': ok'

    run-job --dry-run job.yaml >by-hand.sh
    JOB=$(sbatch --parsable by-hand.sh)
    cluster_wait
    assert_awkward_job_ran
    assert_has "$(scontrol show job "$JOB")" "Comment=$comment\\ntouch pwned"
    assert_has "$(<out/latest/job.log)" ': ok'
}

test_refusals_name_the_line_and_queue_nothing() {
    printf 'command: [env]\nranks: 2\nslurm:\n  time: 5\n  partition: debug\n' >job.yaml
    sed 's/debug/nowhere/' job.yaml >partition.yaml
    run run-job partition.yaml
    assert_status 1
    assert_has "$ERR" 'partition.yaml:5: slurm.partition: Slurm refuses the job'
    sed 's/2/9/' job.yaml >ranks.yaml
    run run-job ranks.yaml
    assert_has "$ERR" 'ranks.yaml:2: ranks: Slurm refuses the job'
    run run-job job.yaml slurm.extra=--no-such-option
    assert_has "$ERR" 'command line: slurm.extra: Slurm refuses the job'
    run run-job job.yaml slurm.mem=1G 'sweep.ranks=[1, 9]'
    assert_has "$ERR" 'command line: ranks: Slurm refuses the job'
    assertTrue cluster_queue_is_empty
    assertFalse '[ -e out ]'
}

test_cpus_reach_srun_and_a_parent_job_does_not_leak() {
    program app <<'END'
scontrol show step "$SLURM_JOB_ID.$SLURM_STEP_ID" | grep -o ' CPUs=[0-9]*'
echo "threads=$OMP_NUM_THREADS bind=${SLURM_CPU_BIND-} nodes=$SLURM_NNODES tasks=$SLURM_NTASKS"
END
    printf 'command: [./app]\nranks: 2\nthreads: 2\nslurm: {nodes: 2}\n' >job.yaml
    run srun -n 1 --cpu-bind=mask_cpu:0x1 env SLURM_CPU_BIND=quiet,mask_cpu:0x1 run-job --wait job.yaml
    assert_status 0
    assert_has "$OUT" ' CPUs=4'
    assert_has "$OUT" 'threads=2 bind= nodes=2 tasks=2'
}

test_wait_gives_the_status_and_the_log() {
    echo 'command: [sh, -c, echo spoken; exit 3]' >job.yaml
    run run-job --wait job.yaml
    assert_status 3
    assert_has "$OUT" spoken
    assert_state out/latest '.state == "failed" and .exit_status == 3'
}

test_wait_ends_when_the_job_cannot_speak() {
    # As the out-of-memory killer may, this ends the batch script itself.
    printf 'command: [env]\nsetup: kill -KILL $PPID; exit\n' >job.yaml
    run run-job --wait job.yaml
    assert_status 1
    assert_has "$ERR" 'was killed; Slurm says FAILED'
    assert_state out/latest '.state == "killed"'
    assertTrue '[ -s out/latest/report.html ]'

    run-job --wait job.yaml slurm.hold=true >id 2>remarks &
    local waiter=$!
    wait_until 60 test -s id && scancel "$(<id)"
    wait $waiter
    assertEquals 1 $?
    assert_has "$(<remarks)" 'left the queue before it began'
}

test_cancelled_job_records_that() {
    write_patient_program
    echo 'command: [./patient]' >job.yaml
    submit
    wait_until 60 test -e started.1 && scancel "$JOB"
    cluster_wait
    assert_state out/latest '.state == "killed" and .exit_status == 143'
}

test_verdict_says_cancelled_however_the_job_was_written() {
    local summary
    write_patient_program
    echo 'command: [./patient]' >job.yaml
    sbatch --quiet --wrap='exec run-job --local --run by-hand job.yaml "command=[./patient, A]"'
    sbatch --quiet --wrap='exec profile-ranks --run bare ./patient B'
    submit name=array 'command=[./patient, "{i}"]' sweep.i=C
    submit name=pack 'command=[./patient, "{i}"]' sweep.i=D pack=true
    wait_until 60 test -e startedA.1 -a -e startedB. -a -e startedC.1 -a -e startedD.1
    cluster_cancel_all
    for summary in out/{by-hand,bare,array/i=*,pack/i=*}/; do
        assert_has "$summary $(<"$summary/report.html")" 'the job was cancelled'
    done
    assertTrue '[ -s out/array/report.html -a -s out/pack/report.html ]'
}

test_profiles_of_a_large_sweep_have_one_link() {
    printf 'name: s\ncommand: ["true", "{i}"]\nsweep: {i: {to: 1001}}\npack: true\n' >job.yaml
    submit
    wait_until 60 compgen -G 'out/s/i=2-*/report.html' >/dev/null
    cluster_cancel_all
    assertEquals out/s.prof "$(echo out/*.prof)"
    assert_json "$(merge-profiles --format json out/*.prof 2>/dev/null)" '.ranks == 1'
}

test_chosen_signal_and_bounded_requeue() {
    write_patient_program
    sed -i "2i trap 'touch usr1' USR1" patient
    printf 'command: [./patient]\nsignal: USR2\nsignal_before: 30\nrequeue: 1\n' >job.yaml
    submit
    assert_has "$(<out/latest/job.sh)" '#SBATCH --signal=B:USR2@30'
    wait_until 60 test -e started.1 && scancel --batch --signal=USR1 "$JOB"
    assertTrue "the program's own handler" 'wait_until 60 test -e usr1'
    scancel --batch --signal=USR2 "$JOB"
    release_when_requeued "$JOB"
    wait_until 60 test -e started.2 && scancel --batch --signal=USR2 "$JOB"
    cluster_wait
    assert_matches "$(<out/latest/job.log)" 'start 1.*warned.*requeueing.*start 2.*allows no more'
    assert_state out/latest '.state == "unfinished" and .attempts == 2 and .exit_status == 75'
    assertTrue 'both profiles are kept' '[ -e out/latest/attempt-1/n?.prof -a -e out/latest/n?.prof ]'
}

test_requeued_solver_ends_bit_identical() {
    start_endless_solver --requeue
    scancel --batch --signal=USR1 "$JOB"
    assert_solver_goes_on_bit_identical
}

test_dependencies_by_name_and_by_id() {
    write_patient_program
    printf 'name: first\ncommand: [./patient]\n' >job.yaml
    submit
    local first=$JOB
    submit name=second 'command=[sh, -c, test -e go && exit 6]' after=first
    assert_has "$(scontrol show job "$JOB")" "Dependency=afterok:$first"
    touch go
    run run-job --wait --after "$JOB" job.yaml name=third
    assert_status 1
    assert_has "$ERR" 'left the queue before it began'
    assert_state out/second-*/ '.exit_status == 6'
}

test_sweep_as_arrays_within_the_sites_limit() {
    program app <<END
((SLURM_PROCID)) || echo "\$1 \$SLURM_NTASKS" >>"$PWD/ran"
[[ \$1 != 2 || -e $PWD/fixed ]]
END
    printf 'name: s\ncommand: [./app, "{n}"]\nslurm: {nodes: 2}\n' >job.yaml
    printf 'sweep:\n- {ranks: 1, n: [1, 2, 3, 4]}\n- {ranks: 2, n: 5}\n' >>job.yaml
    submit slurm.hold=true
    assertEquals 'two for one rank, and one for two' 3 "$(wc -l <<<"$JOB")"
    run-job --wait job.yaml >table 2>remarks &
    assertTrue "wait_until 60 grep -q '5 under way and 0 to run' remarks"
    scontrol release "${JOB//$'\n'/,}"
    wait $!
    assertEquals 1 $?
    assert_has "$(<table)" '5 cases: 1 failed, 4 ok'
    assertEquals $'1 1\n2 1\n3 1\n4 1\n5 2' "$(sort ran)"

    touch fixed && : >ran
    run run-job --wait job.yaml
    assert_status 0
    assertEquals '2 1' "$(<ran)"
}

test_sweep_scripts_submitted_by_hand() {
    printf 'command: [sh, -c, "echo case {n}"]\nsweep: {n: [1, 2]}\n' >job.yaml
    run-job --dry-run job.yaml name=one | sbatch --quiet
    run-job --dry-run job.yaml name=several array_limit=1 at_once=1 >several.sh
    run bash several.sh
    assert_status 0
    cluster_wait
    assertEquals 4 "$(cat out/{one,several}/n=*/job.log | grep -c '^case [12]$')"
    assertTrue 'the last case collects' '[ -e out/one/cases.csv -a -e out/several/cases.csv ]'
}

four_ranks_have_started() {
    [[ $(cat started?.1 2>/dev/null | wc -l) == 4 ]]
}

test_packed_sweep_shares_an_allocation_and_requeues() {
    write_patient_program
    printf 'name: s\ncommand: [./patient, "{i}"]\nsweep: {i: {to: 3}}\npack: true\nat_once: 2\n' >job.yaml
    submit signal=USR2 requeue=1 slurm.nodes=2 ranks=2
    assertTrue 'two at once' 'wait_until 60 four_ranks_have_started'
    scancel --batch --signal=USR2 "$JOB"
    wait_until 60 cluster_is "$JOB" PENDING
    assert_state out/s/i=1-*/ '.state == "unfinished"'
    assert_state out/s/i=3-*/ '.state == "pending"'
    touch go
    release_when_requeued "$JOB"
    cluster_wait
    assertEquals "$(cat out/s/slurm/*)" COMPLETED "$(cluster_state "$JOB")"
    assertEquals '2 2 1' "$(jq .attempts out/s/i=*/status.json | xargs)"
}

test_export_none_keeps_env_modules_and_threads() {
    mkdir modules
    printf '#%%Module\nsetenv FLAVOUR mint\n' >modules/tool
    cat >job.yaml <<END
command: [bash, -c, 'echo "seen: \$A \$FLAVOUR \$OMP_NUM_THREADS \${OUTSIDE-}."']
modules: [$PWD/modules/tool]
env: {A: b}
threads: 2
slurm: {export: NONE}
END
    OUTSIDE=leaked run run-job --wait job.yaml
    assert_status 0
    assert_has "$OUT" 'seen: b mint 2 .'
    assert_json "$(merge-profiles --format json out/latest)" '.complete'
}

test_steps_go_on_across_a_requeue_as_an_array_and_packed() {
    local pack
    write_note_program
    write_patient_program
    cat >job.yaml <<'END'
name: s
sweep: {i: [1, 2]}
signal: USR2
requeue: 1
steps:
  - {name: mesh, shared: true, command: [./note, mesh]}
  - {name: first, command: [./note, first, "{i}"]}
  - {name: solve, ranks: 2, command: [./patient, "{i}"]}
  - {name: post, command: [./note, post, "{i}"]}
results: {attempt: {step: solve, pattern: 'start (\d)'}}
END
    for pack in false true; do
        rm -rf out go ran started*
        submit pack=$pack at_once=2
        assertTrue 'wait_until 60 four_ranks_have_started'
        scancel --batch --signal=USR2 "$JOB"
        assertTrue 'wait_until 60 both_cases_are_unfinished'
        touch go
        wait_until 60 all_tasks_are_pending && scontrol update "jobid=$JOB" StartTime=now+1
        cluster_wait
        assertEquals "$(tail -n 20 out/s/slurm/*)" 'first 1|first 2|mesh|post 1|post 2' "$(sort ran | paste -sd '|')"
        assertEquals 'each rank is warned once' 4 "$(cat out/s/i=*/step-solve/job.log | grep -c '^warned')"
        assert_json "$(<out/s/summary.json)" '[.cases[].results.attempt] == [2, 2]'
    done
}

both_cases_are_unfinished() {
    state_is out/s/i=1-*/ unfinished && state_is out/s/i=2-*/ unfinished
}

all_tasks_are_pending() {
    [[ $(cluster_state "$JOB" | sort -u) == PENDING ]]
}

run_tests "$@"
