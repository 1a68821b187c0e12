#!/usr/bin/env bash
# profile-ranks and debug-ranks on two nodes of a real Slurm.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
# shellcheck source=either_launcher.sh
source "$ROOT/tests/launch/either_launcher.sh"
LAUNCHER=(srun --nodes=2 --mpi=pmix) NODES=2

# shellcheck disable=SC2119 # no extra configuration
suite_setup() { cluster_start; }
suite_teardown() { cluster_stop; }

suite() {
    add_tests_from "$ROOT/tests/launch/either_launcher.sh"
    add_tests_from "$ROOT/tests/launch/test_srun.sh"
}

# submit TASKS COMMAND: sets ID.
submit() {
    ID=$(sbatch --parsable --nodes=2 --ntasks="$1" --output=log --wrap="$2")
}

test_in_an_allocation_it_starts_srun_with_all_the_tasks() {
    submit 3 "profile-ranks act"
    cluster_wait
    assert_has "$(<log)" "rank 2 done"
    assert_ranks 'length == 3 and all(.complete) and ([.[].host] | unique) == ["n1", "n2"]'
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
}

test_a_cancelled_job_is_saved_with_its_stacks() {
    submit 2 "profile-ranks --out elsewhere act dawdle 1"
    await_ranks 2
    assertEquals "$(realpath elsewhere/latest)" "$(peek job "$ID" 2>&1)"
    scancel "$ID"
    cluster_wait
    assert_json "$(peek ranks elsewhere/latest)" \
        'all(.stop == "signal" and .frames > 0 and .state != "running")'
    assert_has "$(peek job "$ID" 2>&1)" "is not running"
    assert_nothing_left
}

test_slurms_signal_reaches_each_rank_once_even_under_gdb() {
    submit 2 "srun --mpi=pmix debug-ranks --ranks 1 act dawdle 0"
    await_ranks 2
    scancel --signal=USR1 "$ID"
    wait_until 60 test -e signalled.0 -a -e signalled.1
    touch go
    cluster_wait
    assert_has "$(<log)" "rank 0 done after 1 signals"
    assert_has "$(<log)" "rank 1 done after 1 signals"
}

test_a_master_may_idle_while_workers_on_another_node_talk() {
    run srun -n 3 --mpi=pmix --distribution=arbitrary --nodelist=n1,n2,n2 \
        profile-ranks --hang-timeout 1.5 stall workers 3.5
    assert_status 0
    assert_ranks '[.[].host] == ["n1", "n2", "n2"]'
}

test_a_failed_task_does_not_end_others_that_are_independent() {
    # shellcheck disable=SC2016 # expanded by each task
    run srun --nodes=2 -n 2 profile-ranks sh -c '
        [ "$SLURM_PROCID" = 0 ] && exit 7
        until [ -e out/latest/n1.prof ]; do sleep 0.05; done; sleep 0.6; echo survived'
    assert_status 7
    assert_has "$OUT" survived
}

test_keep_going_leaves_the_other_ranks_running() {
    # Under PMIx, Open MPI 5 would end the survivor by itself.
    "${MPICH_MPICC:-mpicc.mpich}" -g "$ROOT/tests/launch/programs/act.c" -o act-mpich
    start srun --nodes=2 -n 2 --mpi=pmi2 profile-ranks --keep-going ./act-mpich exit 1 3
    wait_until 60 holds beats '.[1].state == "exited" and .[0].waiting_s > 1' ||
        fail "heartbeats: $(peek beats out/latest)"
    assert_ranks '.[0].stop == ""'
    cluster_cancel_all
    finish
}

test_gdbserver_is_reached_on_another_node() {
    start srun --nodes=2 -n 2 --mpi=pmix debug-ranks --ranks 1 --gdbserver act count 1
    wait_until 60 grep -q "waits for a debugger" log
    run gdb -nx -batch -ex "set sysroot /" -ex "$(sed -n 's/.*In gdb: //p' log)" \
        -ex "break store" -ex continue -ex delete -ex continue "$(command -v act)"
    assert_matches "$OUT" "store \(place=.*value=1\)"
    finish
    assert_status 0
}

run_tests "$@"
