#!/usr/bin/env bash
# With and without Rankwise, under MPICH's mpiexec, or under MPI_LAUNCHER.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=unchanged.sh
source "$ROOT/tests/launch/unchanged.sh"
LAUNCHER=("${MPI_LAUNCHER:-mpiexec.mpich}")

suite_setup() {
    OBSERVE=$SUITE/observe
    "${MPICH_MPICC:-mpicc.mpich}" -g "$ROOT/tests/launch/programs/observe.c" -o observe
}

suite() {
    add_tests_from "$ROOT/tests/launch/unchanged.sh"
    add_tests_from "$ROOT/tests/launch/test_unchanged_mpich.sh"
}

test_a_signal_that_would_kill_the_launcher_goes_round_it() {
    local signal
    for signal in USR1 USR2; do
        mkdir $signal && cd $signal || return
        COMMAND=(profile-ranks --launcher "${LAUNCHER[0]/mpiexec/mpirun}" -n 2)
        start_command "$OBSERVE" 0 wait
        kill -$signal "$JOB"
        await_signals
        finish_command
        assertEquals "0 $signal $signal" "$(cat status signals.* | paste -sd ' ')"
        cd .. || return
    done
}

test_the_watchdog_sees_all_ranks_as_one_job() {
    "${MPICH_MPICC:-mpicc.mpich}" -g -pthread "$ROOT/tests/launch/programs/stall.c" -o stall
    run "${LAUNCHER[@]}" -n 2 profile-ranks --hang-timeout 1 ./stall deadlock 1000
    assert_has "$ERR" 'the job has stalled'
    assert_ranks 'length == 2 and all(.stop == "watchdog" and .call == "MPI_Recv")'
}

run_tests "$@"
