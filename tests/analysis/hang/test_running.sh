#!/usr/bin/env bash
# pause-ranks and watch-ranks on jobs that run, here and on the two-node Slurm, and the diagnosis of
# a job that is cancelled with no option set.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"
# shellcheck source=zoo.sh
source "$ROOT/tests/analysis/hang/zoo.sh"

suite_setup() {
    build_hangs
    cc -g -O1 -fno-optimize-sibling-calls -I"$BUILD/include" "$ROOT/tests/analysis/hang/programs/split.c" -o split \
        -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lrankwise
    cluster_start
}

suite_teardown() {
    cluster_stop
}

case_teardown() {
    [[ -z ${PID-} ]] || { kill "$PID" && wait "$PID"; } 2>/dev/null
    [[ -z ${JOB-} ]] || cluster_cancel_all
    PID='' JOB=''
}

has_started() {
    grep -qs started log
}

start_here() {
    "$@" >log 2>&1 &
    PID=$!
    wait_until 60 has_started || fail "it did not start: $(<log)"
}

start_on_slurm() {
    JOB=$(sbatch --parsable -N 2 -n 4 -o log --wrap "$*")
    wait_until 60 has_started || fail "it did not start: $(<log)"
}

# shows TEXT COMMAND...: for waiting until a job has got that far.
shows() {
    run "${@:2}"
    [[ $OUT == *"$1"* ]]
}

# On a loaded machine, any rank can be the last to get out of the first sum.
is_straggler_tree() {
    local tree
    tree="ranks 0-3:.*main at .*rank 2:.*spin at hangs.c:$(line_of spin).*ranks 0-1,3:.*sum at hangs.c:$(line_of sum).* MPI_Allreduce"
    run pause-ranks "$1"
    [[ $OUT =~ $tree ]]
}

assert_straggler_tree() {
    wait_until 30 is_straggler_tree "$1" || fail "$OUT$ERR"
    assert_status 0
}

test_a_run_is_asked_for_its_stacks_by_folder_or_pid() {
    start_here profile-ranks -n 4 "$SUITE/hangs" straggler
    assert_straggler_tree out
    assert_straggler_tree "$PID"
    wait_until 30 shows 'straggler: rank 2 is outside MPI' pause-ranks out || fail "$OUT"
    run pause-ranks --format json --ranks 2 out
    assert_json "$OUT" '[.groups[].ranks] == [[2]] and any(.groups[0].frames[]; .function == "spin")'
    run pause-ranks --locals out
    assert_matches "$OUT" 'Locals of rank 2:.*Locals of rank 0:.*comm='
}

test_a_plain_job_is_attached_to_and_left_running() {
    start_here mpirun -n 4 "$SUITE/hangs" straggler
    assert_straggler_tree "$PID"
    run pause-ranks --full "$PID"
    assert_has "$OUT" libmpi
    assertEquals 'stopped ranks' '' "$(pgrep --parent "$PID" --runstates t,T)"
}

test_attached_stacks_agree_with_gdb() {
    RANKWISE_DISABLE=1 start_here "$SUITE/split" sleep
    local ours theirs
    wait_until 30 shows nanosleep pause-ranks --full "$PID"
    ours=$(pause-ranks --format json "$PID" | jq -r '.groups[0].frames[] | select(.file // "" | endswith("split.c")).line')
    theirs=$(gdb -nx -batch -p "$PID" -ex bt 2>&1 | sed -n 's/^#.*split\.c://p')
    assertNotNull "$theirs"
    assertEquals "$theirs" "$ours"
}

test_a_refusal_is_explained() {
    RANKWISE_DISABLE=1 start_here gdb -nx -batch -ex run --args "$SUITE/split" sleep
    run pause-ranks --pid "$(ps -o pid=,comm= --ppid "$PID" | awk '$2 == "split" { print $1 }')"
    assert_status 1
    assert_has "$ERR" "under a debugger already (process $PID)"
    run pause-ranks --pid 4194303
    assert_has "$ERR" 'process 4194303 is not running'
    run pause-ranks 4194303
    assert_has "$ERR" 'neither a running Slurm job nor a process'
}

test_random_pauses_find_a_known_split() {
    start_here profile-ranks -n 1 "$SUITE/split"
    run pause-ranks --count 200 --interval 0.003 --format json out
    # The truth is 0.75; 0.15 is about five standard errors.
    assert_json "$OUT" '.pauses == 200 and (.lines[] | select(.function == "long_part") |
        (.share - 0.75 | fabs) < 0.15 and .low < .share and .share < .high and .high - .low < 0.15)'
}

test_watching_shows_zones_and_ends_with_the_job() {
    start_here profile-ranks -n 1 "$SUITE/split"
    wait_until 30 shows 'Zones   long' watch-ranks --once out || fail "$OUT"
    local tmux=(tmux -S "$PWD/tmux")
    "${tmux[@]}" new-session -d -x 80 -y 24 'watch-ranks --interval 0.1 out; echo "left with $?"; read -r'
    wait_until 30 shows 'q quit' "${tmux[@]}" capture-pane -p || fail "$OUT"
    case_teardown
    wait_until 30 shows 'left with 0' "${tmux[@]}" capture-pane -p || fail "$OUT"
    assert_has "$OUT" 'ended after'
    "${tmux[@]}" send-keys Enter
    run pause-ranks out
    assert_status 1
}

test_a_slurm_job_is_paused_watched_and_diagnosed_when_cancelled() {
    start_on_slurm srun --mpi=pmix profile-ranks "$SUITE/hangs" straggler
    assert_straggler_tree "$JOB"
    wait_until 30 shows 'others wait for it' watch-ranks --format json "$JOB"
    assert_json "$OUT" '.ranks[0].rank == 2 and (.ranks[1:] | all(.state == "MPI_Allreduce")) and
        ([.ranks[].host] | unique) == ["n1", "n2"]'
    scancel "$JOB" && cluster_wait
    run collect-job out
    assert_verdict '(killed|hung)' 2 spin 'rank 2 is outside MPI'
}

test_a_plain_slurm_job_is_attached_to_on_every_node() {
    start_on_slurm srun --mpi=pmix "$SUITE/hangs" straggler
    assert_straggler_tree "$JOB"
    run pause-ranks --locals --job "$JOB"
    assert_matches "$OUT" 'Locals of rank 0:.*comm='
    assertEquals RUNNING "$(cluster_state "$JOB")"
}

test_the_watchdog_explains_hangs_across_nodes() {
    run srun --mpi=pmix -N 2 -n 4 profile-ranks --hang-timeout 1 "$SUITE/hangs" split
    run collect-job out
    assert_verdict hung 1,3 receive deadlock
    # Under srun the other ranks, and with them rank 0's whole node, get through MPI_Finalize.
    run salloc -N 2 -n 4 profile-ranks --hang-timeout 1 "$SUITE/hangs" tag
    assert_verdict hung 3 receive 'sent tag 7'
}

test_srun_without_an_mpi_plugin_is_explained() {
    run srun --mpi=none -N 2 -n 2 profile-ranks "$SUITE/hangs" healthy-compute
    local said=$ERR
    run collect-job out
    # Open MPI 4 fails, and Open MPI 5 starts each process by itself.
    assert_matches "$said$OUT" 'MPI could not start|alone in its MPI_COMM_WORLD'
}

test_a_working_job_that_is_cancelled_blames_nobody() {
    start_on_slurm profile-ranks "$SUITE/hangs" healthy-imbalance
    wait_until 30 shows true bash -c "watch-ranks --format json out | jq '.wall_s > 2'"
    scancel "$JOB" && cluster_wait
    run collect-job out
    assert_json "$(<out/latest/summary.json)" '.outcome == "killed" and .ranks_at_fault == []'
}

run_tests "$@"
