#!/usr/bin/env bash
# The verdict on jobs that run into real limits, each a small one of its own.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() {
    COMPILER=mpicc build hungry hungry.c -w
    COMPILER=gfortran build arrays arrays.f90
    GROUP=/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)/rankwise-heap-$$
    export SHM_FILE=/dev/shm/rankwise-heap-$$
}

suite_teardown() {
    [[ -z ${CLUSTER-} ]] || cluster_stop
}

case_teardown() {
    rm -f "$SHM_FILE"
    [[ ! -d $GROUP ]] || wait_until 20 cluster_remove_cgroup "$GROUP"
}

make_group() {
    mkdir "$GROUP" 2>/dev/null || skip 'it takes root, and version 1 of cgroups' || return
    echo 250M >"$GROUP/memory.limit_in_bytes"
    echo 0 >"$GROUP/memory.swappiness"
}

# shellcheck disable=SC2016
IN_GROUP=(bash -c 'echo $$ >"$0/cgroup.procs" && exec "$@"')

# limited ARG...: run `hungry` on two ranks, in 250 MiB.
limited() {
    run "${IN_GROUP[@]}" "$GROUP" profile-ranks -n 2 "$SUITE/hungry" "$@"
}

test_a_leak_of_small_blocks_under_a_cgroup() {
    make_group || return 0
    limited crumbs 1000
    assert_blames 1 hungry.c crumbs 'out of memory: a leak of [0-9.]+ .iB a second had reached [12][0-9]{2} MiB'
    assert_matches "$ERR" 'could last only [0-9]'
    assert_lacks "$ERR" 'ask for'
}

test_a_job_that_needs_more_is_told_how_much_and_its_reserve_is_not_blamed() {
    make_group || return 0
    limited reserve
    assert_blames '[01]' hungry.c grid 'out of memory: the job needs more than its 250 MiB'
    assert_matches "$ERR" 'at least --mem=[45][05]0M, or run at most 1 rank on each node'
}

test_the_rank_that_holds_the_memory_is_named_and_not_the_one_killed() {
    make_group || return 0
    limited bystander
    assert_blames 1 hungry.c hoard 'out of memory: '
    assert_has "$ERR" 'the kernel killed rank 0'
    limited lopsided
    assert_blames 1 hungry.c gathered 'out of memory: one rank held 2[0-9]{2} MiB, where the others held about [0-9.]+ MiB'
}

test_memory_outside_the_heap_gets_no_line() {
    make_group || return 0
    limited static
    assert_summary '.text | test("^out of memory: one rank held .*\\(rank 1\\)$")'
    assert_has "$ERR" 'static arrays'
    limited shm
    assert_has "$ERR" 'out of memory: files in /dev/shm'
}

test_one_absurd_request_and_one_that_the_program_copes_with() {
    run profile-ranks -n 2 "$SUITE/hungry" absurd
    assert_blames 1 hungry.c absurd 'out of memory: a single request for 16384 PiB'
    assert_has "$ERR" 'a negative number'
    run profile-ranks -n 2 "$SUITE/hungry" probe
    assert_blames 1 hungry.c bug SIGSEGV
}

test_a_failed_allocate_and_a_memory_error_under_ulimit() {
    run prlimit --as=$((250 << 20)) profile-ranks --launcher none "$SUITE/arrays"
    assert_blames 0 arrays.f90 leak 'out of memory: a leak of'
    assert_has "$ERR" 'of the 250 MiB that ulimit -v allows'
    assert_lacks "$ERR" 'ask for'
    run prlimit --as=$((500 << 20)) profile-ranks --launcher none /usr/bin/python3 "$PROGRAMS/history.py" 1000
    assert_blames 0 history.py leak 'out of memory: a leak of'
}

shows_a_trend() {
    watch-ranks --format json out 2>/dev/null |
        jq -e '.ranks[] | select(.rank == 1) | .memory_growth_bytes_per_s > 0' >/dev/null
}

start_cluster() {
    [[ ${CLUSTER-} ]] || cluster_start
    cluster_has_cgroups || skip 'Slurm enforces --mem only with cgroups'
}

test_a_slurm_job_is_warned_and_then_told_why() {
    start_cluster || return 0
    sbatch --quiet -N1 -n2 --mem=400M --time=10 -o job.log \
        --wrap "profile-ranks -n 2 $SUITE/hungry leak 1000 0"
    assertTrue 'watch-ranks' 'wait_until 60 shows_a_trend'
    assertTrue 'the note' "wait_until 60 grep -q 'fastest on rank 1. At that rate it will reach the limit of 400 MiB' job.log"
    touch hurry
    cluster_wait
    assert_blames 1 hungry.c leak 'out of memory: a leak of'
}

# find_step JOB: set STEP to the memory cgroup of its first step.
find_step() {
    STEP=$(find "${CLUSTER_CGROUPS[@]}" -type d -path "*/memory/*/job_$1/step_0" 2>/dev/null)
    [[ $STEP ]]
}

# As Slurm's OOMKillStep does, and memory.oom.group: the kernel's own killer is off for the step.
test_every_process_of_the_step_dies_at_once() {
    local job pid doomed=()
    start_cluster || return 0
    job=$(sbatch --parsable -N1 -n2 --mem=250M --time=10 -o job.log \
        --wrap "profile-ranks --launcher srun -n 2 $SUITE/hungry leak 1000 150")
    wait_until 60 find_step "$job" || fail 'the step has no cgroup' || return 0
    echo 1 | tee "$STEP"/{.,..}/memory.oom_control >/dev/null
    assertTrue 'it fills up' "wait_until 120 grep -q 'under_oom 1' '$STEP/memory.oom_control'"
    while read -r pid; do
        [[ $(<"/proc/$pid/comm") == slurmstepd ]] || doomed+=("$pid")
    done < <(find "$STEP" -name cgroup.procs -exec cat {} +)
    kill -KILL "${doomed[@]}"
    cluster_wait
    assert_has "$(<job.log)" 'the ranks were killed together'
    assert_blames 1 hungry.c leak '(most likely )?out of memory: a leak of'
}

run_tests "$@"
