#!/usr/bin/env bash
# profile-ranks on its own.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_it_starts_the_ranks_and_collects() {
    run profile-ranks -n 2 act
    assert_status 0
    assert_has "$OUT" "rank 1 done"
    assert_has "$ERR" MPI_Barrier
    assert_has "$(<out/latest/output.log)" "rank 1 done"
    assertEquals 0 "$(<out/latest/exit-status)"
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
}

test_an_exit_without_finalize_is_the_jobs_status() {
    run profile-ranks -n 2 act exit 1 3
    assert_status 3
    assert_json "$(<out/latest/summary.json)" '.outcome == "failed" and .ranks_at_fault == [1]'
}

test_an_mpich_program_gets_its_own_launcher_and_wrappers() {
    "${MPICH_MPICC:-mpicc.mpich}" -g "$ROOT/tests/launch/programs/act.c" -o act-mpich
    run profile-ranks --no-collect -n 2 ./act-mpich
    assert_ranks 'length == 2 and all(.mpi and .complete)'
    run profile-ranks --no-collect -n 2 ./act-mpich crash 1
    assert_status 139
    assert_ranks '.[0].stop == "other rank" and .[1].status == 11'
}

test_ranks_under_the_wrong_launcher_are_all_kept_and_the_user_is_told() {
    "${MPICH_MPICC:-mpicc.mpich}" -g "$ROOT/tests/launch/programs/act.c" -o act-mpich
    run mpirun -n 3 profile-ranks --no-collect ./act-mpich
    assert_status 0
    assertEquals 1 "$(grep -c 'alone in its MPI_COMM_WORLD' <<<"$ERR")"
    assert_json "$(merge-profiles --format json out)" '.ranks == 3 and .complete'
    assert_has "$(merge-profiles out)" 'Each process was alone'
}

test_behind_a_script_the_rank_is_the_program_that_starts_mpi() {
    printf '#!/bin/sh\nmpichversion >/dev/null\n"$@"\necho "script saw $?"\n' >wrapper
    chmod +x wrapper
    run profile-ranks --no-collect -n 2 ./wrapper act
    assert_status 0
    assert_ranks 'length == 2 and all(.mpi and .complete)'
    run profile-ranks --no-collect -n 2 ./wrapper act crash 1
    assert_status 139
    assert_ranks '.[1].status == 11 and .[0].stop == "other rank"'
}

test_what_a_failed_job_started_is_cleared_up() {
    run profile-ranks --no-collect -n 2 sh -c 'tail -f /dev/null & act exit 1 3; exit'
    assert_status 3
    assert_nothing_left
}

test_an_mpirun_that_hangs_after_a_failed_job_is_ended() {
    printf '#!/bin/sh\nmpirun "$@"\ntrap "" TERM\nexec sleep 600\n' >mpirun
    chmod +x mpirun
    run profile-ranks --launcher ./mpirun -n 2 act exit 1 3
    assert_status 3
    assert_has "$ERR" 'rank 1 exited with status 3'
}

test_a_program_without_mpi_keeps_its_streams_and_status() {
    run profile-ranks --no-collect sh -c 'cat; echo said >&2; exit 9' <<<"typed"
    assert_status 9
    assertEquals typed "$OUT"
    assertEquals said "$ERR"
    assert_ranks '.[0].status == 9'
}

test_a_static_program_still_has_its_status_recorded() {
    cc -static -x c - -o static <<<'int main(void) { return 6; }'
    run profile-ranks --no-collect ./static
    assert_status 6
    assert_ranks '.[0] | .status == 6 and .peak > 0'
}

test_options_become_the_runtimes_settings() {
    LD_PRELOAD=libm.so.6 run profile-ranks --no-collect --out "a folder" --run first \
        --trap-fpe=Zero,invalid,zero --init-snan --sample-hz 0 --trace=2 env
    local line
    for line in RANKWISE_TRAP_FPE=zero,invalid RANKWISE_INIT_SNAN=1 RANKWISE_SAMPLE_HZ=0 \
        RANKWISE_TRACE_MB=2 RANKWISE_RUN=first "RANKWISE_RUN_DIR=$PWD/a folder/first"; do
        assertTrue "no $line" "grep -qxF '$line' '$SUITE/stdout'"
    done
    assert_matches "$OUT" 'LD_PRELOAD=[^:]*librankwise[^:]*:libm.so.6'
}

test_the_limit_on_core_files_is_the_users_unless_it_is_raised() {
    assertEquals 0 "$(ulimit -Sc 0 && profile-ranks --no-collect bash -c 'ulimit -c')"
    assertEquals "$(ulimit -Hc)" "$(ulimit -Sc 0 && profile-ranks --no-collect --core bash -c 'ulimit -c')"
}

test_each_ranks_output_can_have_its_own_file() {
    run profile-ranks --no-collect --split-output -n 2 act
    assertEquals "" "$OUT"
    assertEquals "rank 1 done after 0 signals" "$(<out/latest/1.stdout)"
}

test_an_earlier_run_is_never_overwritten() {
    local number pids=()
    for number in 1 2 3 4; do
        profile-ranks --no-collect --run same sh -c "exit $number" &
        pids+=($!)
    done
    wait "${pids[@]}"
    assertEquals "1 2 3 4" "$(sort out/same{,-2,-3,-4}/exit-status | paste -sd ' ')"
}

test_a_folder_that_cannot_be_written_costs_one_warning() {
    touch file
    run profile-ranks --out file/out -n 2 act
    assert_status 0
    assert_has "$OUT" "rank 1 done"
    assertEquals "$ERR" 1 "$(grep -c "cannot be saved: .*Not a directory" <<<"$ERR")"
}

test_an_interrupt_saves_every_stack_first() {
    start profile-ranks -n 2 act dawdle 1
    await_ranks 2
    kill -INT -- "-$JOB"
    finish
    assert_status 130
    assert_ranks 'all(.stop == "signal" and .frames > 0)'
    assertTrue "[ -e out/latest/summary.json ]"
    assert_nothing_left
}

test_a_checkpoint_signal_is_passed_on_and_ends_nothing() {
    start profile-ranks --no-collect -n 2 act dawdle 1
    await_ranks 2
    kill -USR1 "$JOB"
    wait_until 60 test -e signalled.0 -a -e signalled.1
    touch go
    finish
    assert_status 0
    assert_ranks 'all(.complete and .stop == "")'
}

test_killing_the_command_leaves_nothing_running() {
    start profile-ranks -n 2 act dawdle 1
    await_ranks 2
    kill -KILL "$JOB"
    finish
    assert_nothing_left
    assert_ranks 'all(.stop == "signal")'
}

test_misuse_is_refused_before_anything_starts() {
    local words message
    while IFS='|' read -r words message; do
        # shellcheck disable=SC2086 # a list of words
        run profile-ranks $words
        assert_status 2
        assert_has "$ERR" "$message"
    done <<'END'
-n 2|name the program
-n 0 act|whole number
--run a/b act|letters, digits
--trap-fpe=underflow act|invalid, zero, overflow
--hang-timeout soon act|needs a number
mpirun -n 2 act|mpirun must come first
END
    run profile-ranks -n 2 ./absent
    assert_status 127
    assertFalse "[ -e out ]"
}

run_tests "$@"
