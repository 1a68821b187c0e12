#!/usr/bin/env bash
# Signals, scripts, limits and troubled folders: what must not cost a job anything.
# shellcheck disable=SC2016 # the ranks' own shells expand these
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

COUNTER='trap "echo got >>signals" USR1 RTMIN; echo $$ >ready.0; until [ -e go ]; do sleep 0.02; done'

has_lines() {
    [[ $(wc -l 2>/dev/null <"$2") -ge $1 ]]
}

# signal_and_count SIGNAL TARGET COUNT. A second copy would come within 0.2 s of the first.
signal_and_count() {
    kill "-$1" -- "$2"
    wait_until 60 has_lines "$3" signals
    sleep 0.4
    assertEquals "$1 to $2" "$3" "$(wc -l <signals)"
}

test_a_signal_to_the_command_or_to_its_group_arrives_once() {
    start profile-ranks --no-collect bash -c "$COUNTER"
    await_ranks 1
    signal_and_count USR1 "$JOB" 1
    signal_and_count USR1 "-$JOB" 2
    signal_and_count RTMIN "$JOB" 3
    touch go
    finish
    assert_status 0
}

test_a_program_that_leaves_the_group_still_gets_the_groups_signals() {
    start profile-ranks --no-collect setsid bash -c "$COUNTER"
    await_ranks 1
    wait_until 60 witness_has_left || fail 'the witness stayed in the group'
    signal_and_count USR1 "-$JOB" 1
    touch go
    finish
}

witness_has_left() {
    [[ $(ps -o pgid= -p "$(named rankwise-witnes "$(ps -o ppid= -p "$(<ready.0)")")") -ne $JOB ]]
}

# named NAME PID: the processes of that name below PID.
named() {
    ps -o pid=,comm= -p "$(family_of "${2// /}" | paste -sd ,)" | awk -v name="$1" '$2 == name { print $1 }'
}

is_in_state() {
    [[ $(ps -o state= -p "$2") == "$1" ]]
}

test_suspending_the_command_suspends_the_program_and_both_go_on() {
    start profile-ranks --no-collect bash -c "$COUNTER"
    await_ranks 1
    kill -TSTP "$JOB"
    wait_until 60 is_in_state T "$JOB" || fail 'the command runs on'
    assertTrue 'the program runs on' "is_in_state T $(<ready.0)"
    kill -CONT "$JOB"
    touch go
    finish
    assert_status 0
}

test_a_program_that_signals_its_own_group_was_not_told_to_stop() {
    run mpirun -n 1 profile-ranks bash -c 'trap "" TERM; kill 0; sleep 0.3'
    assert_status 0
    assert_ranks '.[0].stop == ""'
}

test_a_program_that_dies_of_a_signal_is_seen_to() {
    local parent='import subprocess, sys; print(subprocess.run(sys.argv[1:]).returncode)'
    assertEquals -15 "$(python3 -c "$parent" profile-ranks --no-collect sh -c 'kill $$')"
    assertEquals 143 "$(python3 -c "$parent" profile-ranks --no-collect sh -c 'exit 143')"
}

test_closed_streams_stay_closed() {
    local list='for fd in 0 1 2; do [ ! -e /proc/$$/fd/$fd ] || touch open; done'
    OMPI_COMM_WORLD_RANK=0 profile-ranks sh -c "$list" <&- >&- 2>&-
    assertEquals 0 $?
    assertFalse '[ -e open ]'
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
}

test_a_script_that_tries_mpirun_again_has_the_last_tries_status() {
    printf '#!/bin/sh\nmpirun -n 2 act exit 1 3 || mpirun -n 2 act\n' >retry
    chmod +x retry
    run profile-ranks ./retry
    assert_status 0
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
}

test_a_launcher_that_tries_again_gets_a_run_for_each_try() {
    printf '#!/bin/sh\nDEED=exit mpirun "$@" || DEED=none mpirun "$@"\n' >retry
    chmod +x retry
    run profile-ranks --launcher ./retry --run twice -n 2 sh -c 'exec act $DEED 1 3'
    assert_status 0
    assert_has "$ERR" 'run twice-2: ok'
    assert_json "$(peek ranks out/twice)" '.[1].status == 3'
}

test_two_programs_in_turn_under_one_launch_are_two_runs() {
    run mpirun -n 2 sh -c 'profile-ranks true && profile-ranks sh -c :'
    assert_status 0
    local folder count=0
    for folder in out/run-*/; do
        assert_json "$(peek ranks "$folder")" 'length == 2'
        ((++count))
    done
    assertEquals 2 $count
}

test_more_ranks_than_one_process_can_map_are_all_saved() {
    (ulimit -v 65000 && exec timeout 120 "${MPICH_MPIEXEC:-mpiexec.mpich}" -n 32 profile-ranks --no-collect sleep 1) >log 2>&1
    assertEquals "$(<log)" 0 $?
    assert_ranks 'length == 32 and all(.state == "exited")'
}

# A stopped process is as silent as one in a file system that has stopped.
test_a_job_ends_although_all_that_writes_to_its_folder_is_stuck() {
    start profile-ranks -n 2 sh -c 'echo $$ >ready.$PMIX_RANK; until [ -e go ]; do sleep 0.02; done
        head -c 3000000 /dev/zero | tr "\0" x'
    await_ranks 2
    local stuck
    mapfile -t stuck < <(named rankwise-agent "$JOB"; named rankwise-writer "$JOB")
    kill -STOP "${stuck[@]}"
    touch go
    finish
    kill -KILL "${stuck[@]}" 2>/dev/null
    assertEquals 2 ${#stuck[@]}
    OUT=$(tr -d x <log)
    assert_status 0
    assert_has "$OUT" 'does not answer'
    assertTrue 'output was lost' "(($(tr -cd x <log | wc -c) >= 6000000))"
}

test_a_folder_that_is_removed_in_mid_run_is_made_again() {
    run profile-ranks -n 2 sh -c '[ $PMIX_RANK = 1 ] || rm -rf out; exec act'
    assert_status 0
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
}

test_output_that_cannot_be_written_fails_the_job_as_it_would_without_us() {
    local launcher=${MPICH_MPIEXEC:-mpiexec.mpich} plain
    "$launcher" -n 1 seq 1000 >/dev/full 2>/dev/null
    plain=$?
    profile-ranks --launcher "$launcher" -n 1 seq 1000 >/dev/full 2>err
    assertEquals $plain $?
    assert_has "$(<err)" 'output cannot be written: No space'
}

test_the_orders_of_another_run_end_nothing() {
    run profile-ranks --run failed -n 2 act exit 1 3
    rm ready.*
    umask 002
    start profile-ranks --share --run healthy -n 2 act dawdle 1
    await_ranks 2
    assertEquals '' "$(find out/healthy ! -type l -perm /022)"
    # As anyone could who may write in out/.
    mv out/healthy out/moved && mv out/failed out/healthy
    sleep 1
    touch go
    finish
    assert_has "$OUT" 'rank 1 done'
    assert_status 0
}

run_tests "$@"
