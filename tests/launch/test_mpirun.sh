#!/usr/bin/env bash
# profile-ranks and debug-ranks after mpirun.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=either_launcher.sh
source "$ROOT/tests/launch/either_launcher.sh"
LAUNCHER=(mpirun) NODES=1

suite() {
    add_tests_from "$ROOT/tests/launch/either_launcher.sh"
    add_tests_from "$ROOT/tests/launch/test_mpirun.sh"
}

test_a_signal_to_the_launcher_reaches_each_rank_once() {
    start mpirun -n 2 profile-ranks act dawdle 0
    await_ranks 2
    kill -USR1 "$JOB"
    wait_until 60 test -e signalled.0 -a -e signalled.1
    touch go
    finish
    assert_status 0
    assert_has "$OUT" "rank 0 done after 1 signals"
    assert_has "$OUT" "rank 1 done after 1 signals"
}

test_the_last_periodic_save_outlives_the_node() {
    start mpirun -n 2 profile-ranks act dawdle 0
    await_ranks 2
    wait_until 60 holds ranks 'all(.mpi)'
    # Halted first, so that none of them can see another die. Children go before their parents,
    # since the kernel wakes a halted orphan.
    local pids
    mapfile -t pids < <(family_of "$JOB" | tac)
    kill -STOP "${pids[@]}"
    kill -KILL "${pids[@]}"
    finish
    assert_ranks 'length == 2 and all(.state == "running" and .memory_records > 0)'
    assert_json "$(merge-profiles --format json out)" '.ranks == 2 and (.complete | not)'
}

test_a_killed_agent_is_replaced() {
    start mpirun -n 2 profile-ranks act dawdle 0
    await_ranks 2
    kill -KILL "$(agent_of "$JOB")"
    touch go
    finish
    assert_status 0
    assert_json "$(merge-profiles --format json out)" '.ranks == 2 and .complete'
}

test_an_agent_that_takes_over_loses_no_saved_rank() {
    # shellcheck disable=SC2016 # expanded by each rank
    start mpirun -n 2 profile-ranks sh -c 'echo $$ >ready.$PMIX_RANK
        until [ -e go ] || [ -e go.$PMIX_RANK ]; do sleep 0.05; done'
    await_ranks 2
    local agent
    agent=$(agent_of "$JOB")
    touch go.1
    wait_until 60 holds ranks '.[1].state == "exited"'
    kill -KILL "$agent"
    touch go
    finish
    assert_status 0
    assert_ranks 'length == 2 and all(.state == "exited")'
}

test_a_second_launch_under_the_same_name_is_kept_apart() {
    mpirun -n 2 profile-ranks --run same act >/dev/null
    cp out/same/*.prof first
    mpirun -n 3 profile-ranks --run same act >/dev/null
    assertTrue "cmp first out/same/*.prof"
    assert_json "$(peek ranks out/same-2)" 'length == 3 and all(.complete)'
}

test_the_watchdog_leaves_healthy_jobs_alone() {
    local kind
    local -A jobs
    for kind in workers:3 compute:3 probing:3 writer:3 listener:1; do
        timeout 120 mpirun -n "${kind#*:}" profile-ranks --hang-timeout 1.5 stall "${kind%:*}" 3.5 >$kind.log 2>&1 &
        jobs[$kind]=$!
    done
    for kind in "${!jobs[@]}"; do
        wait "${jobs[$kind]}"
        STATUS=$? OUT="$kind: $(<"$kind.log")"
        assert_status 0
    done
}

test_a_paused_rank_is_no_hang_and_a_stall_is_only_noted() {
    start mpirun -n 2 profile-ranks --hang-timeout 1000 --stall-note 1 act dawdle 1
    await_ranks 2
    kill -STOP "$(<ready.1)"
    wait_until 60 holds beats '.[1].state == "paused"'
    local notes
    notes=$(grep -c stalled log)
    wait_until 60 holds beats '.[0].waiting_s > 2'
    assert_json "$(peek beats out/latest)" '.[1].quiet_s == 0'
    assertEquals "$notes" "$(grep -c stalled log)"
    kill -CONT "$(<ready.1)"
    wait_until 60 grep -q "The job is left running" log || fail "no note: $(<log)"
    touch go
    finish
    assert_status 0
}

agent_of() {
    ps -o pid=,comm= -p "$(family_of "$1" | paste -sd ,)" | awk '/rankwise-agent/ { print $1 }'
}

run_tests "$@"
