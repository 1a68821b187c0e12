#!/usr/bin/env bash
# Each planted hang is ended by the watchdog, and the verdict names its ranks and line.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
# shellcheck source=zoo.sh
source "$ROOT/tests/analysis/hang/zoo.sh"

suite_setup() {
    build_hangs
}

# hangs SCENARIO RANKS MARK REGEX [ADVICE]
hangs() {
    run profile-ranks -n "${RANKS:-4}" --hang-timeout 1 "$SUITE/hangs" "$1"
    assertNotEquals 'exit status' 0 "$STATUS"
    assert_verdict hung "${@:2:3}"
    assert_matches "$(jq -r '.findings[] | select(.kind == "next_step").text' out/latest/summary.json)" "${5:-.}"
}

test_a_cycle_is_at_fault_and_not_those_behind_it() {
    local at
    at="at hangs.c:$(line_of receive)"
    hangs cycle 1,2 receive "deadlock: rank 1 waits in MPI_Recv from 2 $at; rank 2 waits in MPI_Recv from 1 $at"
    assert_json "$(<out/latest/summary.json)" '.waits[] | select(.ranks == [3]) | .waits_for == [0, 1, 2]'
}

test_a_ring() { hangs ring 0,1,2,3 receive 'deadlock.*rank 3 waits in MPI_Recv from 0'; }
test_sends_too_large_to_buffer() { hangs large-sends 2,3 large-sends 'deadlock.*MPI_Send to 3' MPI_Sendrecv; }
test_peers_are_world_ranks() { hangs split 1,3 receive 'rank 1 waits in MPI_Recv from 3'; }
test_requests_that_are_done_are_not_followed() { hangs waitall 1,2 waitall 'MPI_Waitall for MPI_Irecv from 2'; }
test_polling_loops() { hangs polling 0,1 polling 'polls in MPI_Test for MPI_Irecv from 1.*polls in MPI_Iprobe from 0'; }
test_wildcards_in_a_cycle() { hangs wildcard 0,1,2,3 receive 'deadlock.*from any rank'; }

test_a_straggler() { hangs straggler 2 spin 'rank 2 is outside MPI.*ranks 0-1,3 wait in MPI_Allreduce' 'debug-ranks --ranks 2'; }
test_a_straggler_behind_halo_exchanges() { hangs halo 1 spin 'rank 1 is outside MPI'; }
test_a_straggler_behind_a_wildcard() { hangs wildcard-straggler 3 spin 'rank 3 is outside MPI'; }
test_the_thread_that_holds_up_a_rank() { hangs threads 2 spin 'rank 2 is outside MPI'; }
test_a_straggler_before_mpi_starts() { hangs before-init 1 spin 'wait in MPI_Init'; }

test_different_collectives() { hangs different 3 different 'rank 3 waits in MPI_Barrier.*ranks 0-2 wait in MPI_Allreduce' 'same collective'; }
test_each_communicator_has_its_minority() { RANKS=6 hangs halves 1,4 halves 'do not match'; }
test_two_collectives_in_the_other_order() { RANKS=6 hangs swapped 4 swapped 'skipped collective'; }
test_a_collective_skipped() { hangs skipped 1 finalize 'rank 1 has gone on to MPI_Finalize'; }
test_a_collective_skipped_by_a_rank_that_is_gone() {
    OMPI_MCA_async_mpi_finalize=1 hangs skipped 1 finalize 'rank 1 has exited after MPI_Finalize at'
}
test_a_reduction_skipped() { hangs skipped-reduce 2 finalize 'MPI_Reduce'; }
test_a_collective_skipped_for_a_receive() { hangs skipped-for-receive 2 receive 'an unmatched call: rank 2 waits in MPI_Recv from 0' 'without making the call'; }
test_a_collective_too_many() { hangs extra 2 extra 'rank 2 waits in MPI_Barrier'; }
test_a_copy_of_a_communicator_is_another() { hangs other-communicator 1 sum 'MPI_Allreduce'; }
test_collectives_in_a_cycle_get_no_advice_on_sends() { hangs crossed 0,1,2,3 sum deadlock '^these ranks are in collective calls'; }
test_a_nonblocking_collective_skipped() { hangs nonblocking 0 finalize 'MPI_Wait for MPI_Ibarrier'; }

test_a_wrong_tag() { hangs tag 3 receive "tag 8, but rank 0 sent tag 7 at hangs.c:$(line_of send)" MPI_ANY_TAG; }
test_a_wrong_tag_that_closes_a_cycle() { hangs tag-cycle 2 receive 'a tag does not match'; }
test_a_wrong_communicator() { hangs wrong-communicator 1 receive "another communicator at hangs.c:$(line_of send)"; }
test_a_wrong_source() { hangs wrong-source 1 receive "what rank 0 sent it at hangs.c:$(line_of send)"; }
test_the_one_rank_that_still_waits() { hangs never-sent 1 receive 'cannot end'; }
test_a_rank_that_left_a_loop_early() { hangs one-step-short 2 finalize 'cannot end'; }
test_a_message_that_nobody_sends() { hangs unsent 2 receive 'from any rank.*MPI_Finalize' 'no more MPI calls'; }

test_a_lock_is_followed_to_its_holder() { hangs lock-kept 2 sum "the lock that rank 2 took at hangs.c:$(line_of lock)" MPI_Win_unlock; }
test_locks_in_a_cycle() { hangs lock-cycle 1,2 lock 'deadlock: rank 1 waits in MPI_Win_lock on 0'; }

test_fortran_lines() {
    mpifort -g -O2 "$ROOT/tests/analysis/hang/programs/deadlock.f90" -o deadlock
    run profile-ranks -n 2 --hang-timeout 1 ./deadlock
    assert_has "$OUT$ERR" 'deadlock: rank 0 waits in MPI_Recv from 1 at deadlock.f90:8; rank 1 waits'
    assert_json "$(<out/latest/summary.json)" '[.stacks[] | .ranks, .frames[0].line] == [[0, 1], 8]'
}

test_a_tail_call_keeps_its_line() {
    cat >tail.c <<'END'
#include <mpi.h>
__attribute__((noinline)) void meet(void) { MPI_Barrier(MPI_COMM_WORLD); }
int main(void)
{
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        meet();
    return MPI_Finalize();
}
END
    mpicc -g -O2 tail.c -o tail
    run profile-ranks -n 2 --hang-timeout 1 ./tail
    assert_has "$ERR" 'rank 0 waits in MPI_Barrier at tail.c:2'
}

test_a_stored_version_1_run_still_gives_its_verdict_and_timeline() {
    cp -r "$ROOT/tests/data/traced_hang_v1" run
    run collect-job run
    assert_matches "$OUT" 'straggler: rank 1 is outside MPI, in spin at hangs.c:18'
    assert_json "$(merge-profiles --format chrome run)" '[.traceEvents[] | select(.name == "MPI_Waitall" and .pid == 1)] | length == 20'
}

# simulated SHAPE RANKS FILTER REGEX: the FILTER is given the ranks at fault.
simulated() {
    "$BUILD/tests/simulate_hang" "$1" "$2" "$1"
    collect-job --quiet "$1"
    assert_json "$(jq -c .ranks_at_fault "$1/latest/summary.json")" "$3"
    assert_matches "$(jq -r .text "$1/latest/summary.json")" "$4"
}

test_hangs_of_many_ranks() {
    simulated straggler 5000 '. == [17]' 'rank 17 is outside MPI.* 4999 ranks \(0-16,18-4999\) wait in MPI_Allreduce'
    simulated wavefront 300 '. == [17]' straggler
    simulated requests 100 '. == [17]' 'MPI_Waitall for MPI_Irecv from 17'
    simulated communicators 300 'length == 300' deadlock
    simulated roots 300 'length == 300' 'collectives do not match'
}

test_a_rank_held_at_a_breakpoint_is_no_hang() {
    printf '%s\n' 'tbreak PMPI_Barrier' run 'shell sleep 3' continue >hold.gdb
    run debug-ranks --ranks 1 -x hold.gdb -n 4 --hang-timeout 1 "$SUITE/hangs" none
    assert_status 0
    assert_has "$(<out/latest/1.gdb.log)" 'Temporary breakpoint 1'
    assert_json "$(<out/latest/summary.json)" '.outcome == "ok" and .wall_s > 3'
}

test_healthy_look_alikes_finish() {
    local scenario
    for scenario in healthy-master healthy-compute; do
        run profile-ranks -n 4 --hang-timeout 1.5 "$SUITE/hangs" "$scenario"
        assert_status 0
        assert_json "$(<out/latest/summary.json)" '.outcome == "ok"'
    done
}

run_tests "$@"
