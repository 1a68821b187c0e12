#!/usr/bin/env bash
# Jobs killed at random moments, and hostile surroundings. KILLS sets how many; `make stress` does
# a few hundred.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"

SOLVE=(solver n_cell=24 amrex.verbose=0 tiny_profiler.enabled=0)

# The processes that carry this file's mark in their environment, whoever their parent is now.
marked() {
    grep -lszxF "STRESS_MARK=$SUITE" /proc/[0-9]*/environ | cut -d/ -f3
}

none_left() {
    [[ -z $(marked) ]]
}

case_teardown() {
    local pid
    for pid in $(marked); do kill -KILL "$pid"; done
}

# Whatever has its final name must open.
assert_all_readable() {
    local file
    for file in out/*/*.prof; do
        [[ ! -e $file ]] || run merge-profiles --format json "$file"
        [[ ! -e $file ]] || assert_status 0
    done
    for file in plt*[0-9]; do
        [[ ! -e $file ]] || inspect-plotfile "$file" >/dev/null || fail "$1: $file"
    done
    for file in chk*.h5; do
        [[ ! -e $file ]] || h5dump -H "$file" >/dev/null || fail "$1: $file"
    done
    for file in out/*/summary.json; do
        [[ ! -e $file ]] || assert_json "$(<"$file")" '.outcome | length > 0'
    done
    run collect-job out
    ((STATUS == 0)) || [[ $STATUS == 1 && $ERR == collect-job:* ]] || fail "$1: collect-job gave $STATUS: $ERR"
}

kill_one_job() {
    local signals=(KILL KILL TERM INT) signal job pids victim what
    set -m # A job in the background would otherwise ignore SIGINT.
    STRESS_MARK=$SUITE timeout 60 profile-ranks -n 2 "${SOLVE[@]}" nsteps=12000 plot_int=1500 chk_int=2000 >log 2>&1 &
    job=$!
    set +m
    sleep "0.$(printf %03d $((RANDOM % 400)))"
    signal=${signals[RANDOM % 4]}
    mapfile -t pids < <(marked | grep -vx "$job")
    if ((${#pids[@]})); then
        victim=${pids[RANDOM % ${#pids[@]}]}
        ((RANDOM % 5)) || victim=${pids[*]}
        what="SIG$signal to $(ps -o args= -p "${victim// /,}" | cut -c1-60)"
        # shellcheck disable=SC2086 # one pid, or all
        kill -"$signal" $victim 2>/dev/null
    fi
    wait "$job" 2>/dev/null
    assertNotEquals "$what: the job hung: $(<log)" 124 $?
    wait_until 20 none_left || fail "$what left: $(ps -o pid,ppid,stat,args -p "$(marked | paste -sd,)")"
    case_teardown
    assert_all_readable "$what"
}

test_a_kill_at_any_moment_leaves_readable_files_and_no_process() {
    local round
    RANDOM=${SEED:-1}
    for ((round = 0; round < ${KILLS:-8}; round++)); do
        mkdir "$round" && cd "$round" || return
        kill_one_job
        cd .. && rm -rf "$round"
    done
}

test_the_heaps_record_never_deadlocks_with_threads_fork_dlopen_and_samples() {
    local round guard
    c++ -O1 -fno-builtin -w -pthread "$ROOT/tests/runtime/heap/programs/allocators.cpp" -o allocators -ldl
    for ((round = 0; round < ${KILLS:-8} / 8; round++)); do
        for guard in 0 1; do
            RANKWISE_GUARD_HEAP=$guard RANKWISE_SAMPLE_HZ=1000 run profile-ranks --no-collect --launcher none \
                ./allocators $((guard ? 5000 : 50000))
            assert_has "$STATUS $OUT" 'faults: 0'
        done
    done
}

test_two_jobs_share_a_folder() {
    profile-ranks -n 2 "${SOLVE[@]}" nsteps=50 >first 2>&1 &
    run profile-ranks -n 3 "${SOLVE[@]}" nsteps=50
    assert_status 0
    wait $! || fail "$(<first)"
    assertEquals '2 3' "$(jq -s -r 'map(select(.outcome == "ok").ranks) | sort | join(" ")' out/2*/summary.json)"
}

test_64_ranks() {
    run profile-ranks -n 64 "${SOLVE[@]}" n_cell=64 nsteps=8
    assert_status 0
    assert_json "$(merge-profiles --format json out)" '.ranks == 64 and .complete'
    assertEquals 'files for one node' 1 "$(find out -type f -name '*.prof' | wc -l)"
}

# in_mount OPTIONS SCRIPT: run it with a private tmpfs of those options on out/.
in_mount() {
    mkdir -p out
    run unshare --map-root-user --mount bash -c "mount -t tmpfs -o $1 none out && $2"
}

test_a_read_only_folder_costs_a_warning_and_not_the_job() {
    local launch
    for launch in 'profile-ranks -n 2' 'mpirun -n 2 profile-ranks'; do
        in_mount ro "$launch ${SOLVE[*]}"
        assert_status 0
        assert_has "$ERR" 'Read-only file system'
    done
}

test_a_full_disk_does_not_fail_a_healthy_job() {
    in_mount size=64k "{ cat /dev/zero >out/filler; } 2>/dev/null; mpirun -n 2 profile-ranks ${SOLVE[*]}"
    assert_status 0
    assert_has "$ERR" 'No space left'
}

# Each is past its parser's limit, and must be refused without being read.
test_oversized_inputs_are_refused_under_a_cap_on_memory_and_time() {
    local command
    mkdir plt && truncate -s 64G huge.yaml huge.inputs huge.gdb huge.prof Backtrace.0 plt/Header
    for command in 'run-job --dry-run huge.yaml' 'solver huge.inputs' 'merge-profiles huge.prof' \
        'debug-ranks --ranks 0 -x huge.gdb solver' 'parse-backtrace Backtrace.0' 'inspect-plotfile plt'; do
        # shellcheck disable=SC2086 # a command line
        run prlimit --as=2000000000 --cpu=5 $command
        assert_matches "$command: $STATUS" ': [12]$'
        assert_matches "$ERR" '(huge\.[a-z]+|Backtrace\.0|Header):.*(limit|not a|longer than)'
    done
}

run_tests "$@"
