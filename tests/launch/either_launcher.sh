# shellcheck shell=bash
# Cases that hold under mpirun and under srun. LAUNCHER is the array that starts ranks, given -n.

# Open MPI 5's other ranks abort the step when one dies, and srun then returns their code, 14.
mpi_aborts_the_step() {
    [[ ${LAUNCHER[0]} == srun && $(mpirun --version) != *") 4."* ]]
}

assert_ended_with() {
    if ! mpi_aborts_the_step || ((STATUS != 14)); then assert_status "$1"; fi
}

test_a_healthy_job_has_one_profile_a_node() {
    run "${LAUNCHER[@]}" -n 4 profile-ranks act
    assert_status 0
    assert_has "$OUT" "rank 3 done"
    assert_ranks 'length == 4 and all(.complete and .mpi and .stop == "")'
    local files=(out/latest/*.prof)
    assertEquals "$NODES" "${#files[@]}"
    assert_json "$(merge-profiles --format json out/*.prof)" '.ranks == 4 and .complete'
    assert_nothing_left
}

test_a_crash_saves_where_the_others_were_and_ends_the_job() {
    run "${LAUNCHER[@]}" -n 3 profile-ranks act crash 2
    assert_ended_with 139
    assert_ranks '.[2] | .state == "signalled" and .status == 11 and .stop == ""'
    assert_ranks '.[:2] | all(.stop == "other rank" and .frames > 0)'
    mpi_aborts_the_step || assert_ranks 'all(.state != "running")'
    assert_nothing_left
}

test_a_rank_killed_outright_is_saved() {
    run "${LAUNCHER[@]}" -n 2 profile-ranks act vanish 1
    assert_ended_with 137
    assert_ranks '.[1] | .status == 9 and .stop == "" and .mpi and .peak > 1e6'
    mpi_aborts_the_step || assert_ranks '.[0].stop == "other rank"'
    collect-job out >verdict
    assert_json "$(<out/latest/summary.json)" '.outcome == "killed" and .ranks_at_fault == [1]'
    assert_lacks "$(<verdict)" 'failed later'
}

test_an_undebugged_rank_aborts_and_the_debugged_one_logs_its_locals() {
    run "${LAUNCHER[@]}" -n 2 debug-ranks --ranks 0 act abort 1 5
    assert_status 5
    assert_has "$(<out/latest/0.gdb.log)" "actor = 1"
    assert_has "$(<out/latest/0.gdb.log)" "End of the report"
    assertFalse "[ -e out/latest/1.gdb.log ]"
    assert_ranks '.[1].status == 5 and .[1].stop == "" and .[0].stop == "other rank"'
    assert_nothing_left
}

test_a_debugged_rank_crashes() {
    run "${LAUNCHER[@]}" -n 2 debug-ranks --ranks 1 act crash 1
    assert_ended_with 139
    assert_matches "$(<out/latest/1.gdb.log)" \
        "store \(place=0x0, value=21\) at [^ ]*$(line_of 'planted crash')[[:space:]]*doubled = 42"
    assert_ranks '.[1].state == "signalled" and .[1].status == 11'
    assert_nothing_left
}

test_a_debugged_rank_keeps_its_arguments_and_its_status() {
    # shellcheck disable=SC2016 # not to be expanded, here or by gdb's shell
    local odd='$(touch made) * "it'"'s\" \\"
    run "${LAUNCHER[@]}" -n 2 debug-ranks --ranks 1 act return 1 3 "a b" "" "$odd"
    assert_status 3
    assert_has "$OUT" "argument <a b>"
    assert_has "$OUT" "argument <>"
    assert_has "$OUT" "argument <$odd>"
    assert_has "$OUT" "rank 0 done"
    assertFalse "[ -e made ]"
}

test_stdin_stays_the_debugged_programs() {
    run "${LAUNCHER[@]}" -n 2 debug-ranks --ranks 0 act echo 0 <<<"quit"
    assert_status 0
    assert_has "$OUT" "read: quit"
}

test_the_watchdog_ends_a_deadlock_and_a_straggler() {
    local kind
    local -A jobs
    for kind in deadlock straggler; do
        timeout 120 "${LAUNCHER[@]}" -n 2 profile-ranks --out $kind --hang-timeout 1 \
            stall $kind 1000 >$kind.log 2>&1 </dev/null &
        jobs[$kind]=$!
    done
    for kind in deadlock straggler; do
        wait "${jobs[$kind]}"
        # shellcheck disable=SC2034 # read by assert_status
        STATUS=$? OUT=$(<$kind.log)
        assert_ended_with 124
        assert_has "$(<$kind.log)" "the job has stalled"
        assert_json "$(peek ranks $kind/latest)" 'all(.stop == "watchdog" and .frames > 0)'
    done
    assert_json "$(peek ranks deadlock/latest)" 'all(.call == "MPI_Recv")'
    assert_has "$(<straggler.log)" "rank 0 waiting in MPI, rank 1 outside it"
    assert_nothing_left
}

test_a_running_job_is_found_watched_and_asked_for_stacks() {
    start "${LAUNCHER[@]}" -n 2 profile-ranks --sample-hz 0 act dawdle 1
    await_ranks 2
    wait_until 60 holds beats '.[0].state == "polling" and .[1].state == "computing"' ||
        fail "heartbeats: $(peek beats out/latest)"
    assert_json "$(peek beats out/latest)" ".[1].pid == $(<ready.1) and .[0].call == \"MPI_Test\""
    assertEquals "$(realpath out/latest)" "$(peek pid "$(<ready.1)")"
    assertTrue "peek ask out/latest"
    assert_ranks 'all(.state == "running" and .frames > 0)'
    touch go
    finish
    assert_status 0
    assert_has "$(peek ask out/latest 2>&1)" "the run has ended"
}
