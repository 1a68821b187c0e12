#!/usr/bin/env bash
# Samples: that they are right, and that the program does not notice them.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    build split split.c -O2 -fomit-frame-pointer
    COMPILER=c++ build stress stress.cpp -O1
    COMPILER=mpicc build in_mpi in_mpi.c -O2
    build first.so ../../crash/programs/library.c -O2 -shared -fPIC -DFRAME=200
    build second.so ../../crash/programs/library.c -O2 -shared -fPIC -DFRAME=400
}

sampled() {
    RANKWISE_SAMPLE_HZ=1000 recorded "$@"
    assert_status 0
    RANK=$(dump)
}

# A busy machine adds waits for a core to any function, but takes none of its CPU time away.
# unit/test_shares.c checks the shares themselves, on a simulated scheduler.
# shellcheck disable=SC2016 # jq's variables
assert_each_has_its_cpu_time() {
    assert_json "$RANK" "$SECONDS_IN"'. as $rank | '"$1"' | del(.asleep) | to_entries
        | all(.key as $name | ($rank | seconds_in(";main;\($name)(;|$)")) > 0.7 * .value)'
}

test_each_function_has_its_time_and_all_add_up_to_the_wall_time() {
    sampled "$SUITE/split" 1 3000 cpu
    assert_each_has_its_cpu_time "$OUT"
    # A sample stands for a whole tick of the kernel, which is up to 10 ms.
    # shellcheck disable=SC2016 # jq's variable
    assert_json "$RANK" "$SECONDS_IN"'seconds_in("") as $sum | $sum > 0.95 * .wall and $sum < 1.01 * .wall + 0.01'
    assert_json "$RANK" '.sampling | .asked_hz == 1000 and .samples / .cpu > 50 and .dropped == 0'
    assert_json "$RANK" '.sampling | .rooted >= 0.99 * .samples'
    assert_json "$RANK" '.samples | max_by(.blocked).stack | test("^;_start;.*;main;asleep;usleep")'
    assert_json "$RANK" ".samples | map(select(.stack | test(\"hot;spin$\"))) | max_by(.running).line
        - $(place split.c spin | cut -d: -f2) | . == 0 or . == -1"
}

test_the_rate_can_be_set_or_switched_off() {
    RANKWISE_SAMPLE_HZ=20 recorded "$SUITE/split" 1 500 cpu
    assert_json "$(dump)" '.sampling | .samples > 0 and .samples <= 2 + 20 * .cpu'
    RANKWISE_SAMPLE_HZ=0 PRELOAD=$MPI_RUNTIME recorded "$SUITE/split" 1 10
    assertFalse 'saved something' '[[ -e out ]]'
    RANKWISE_SAMPLE_HZ=fast recorded "$SUITE/split" 1 10
    assert_has "$ERR" 'RANKWISE_SAMPLE_HZ must be a whole number from 0 to 100000, but it is: fast'
}

test_the_default_rate_eases_off_and_the_shares_hold() {
    run profile-ranks "$SUITE/split" 4 2500 cpu
    RANK=$(dump)
    # By then it is at half the rate, unless the kernel cannot tick at the whole.
    assert_json "$RANK" '.sampling | .samples > 50 * .cpu and .samples < 1050 + 130 * (.cpu - 4)'
    # shellcheck disable=SC2016 # jq's variable
    assert_json "$RANK" "$SECONDS_IN"'seconds_in("") as $sum | $sum > 0.95 * .wall and $sum < 1.01 * .wall + 0.02'
    assert_each_has_its_cpu_time "$(grep '^{"hot' <<<"$OUT")"
}

test_threads_in_dlopen_malloc_throw_and_backtrace() {
    sampled "$SUITE/stress" locks "$SUITE/first.so" "$SUITE/second.so" 0.3
    assert_json "$RANK" "$SECONDS_IN"'[seconds_in("dlopen", "allocate", "throw", "load;store")] | min > 0'
    assert_json "$RANK" '.sampling | .rooted > 0.95 * .samples'
}

test_sleeps_last_in_full() {
    sampled "$SUITE/stress" sleeps
    assert_json "$RANK" "$SECONDS_IN"'[seconds_in("main;sleeps;_*poll", "nanosleep")] | min > 0.5'
}

test_a_slow_fork_finishes() {
    sampled "$SUITE/stress" fork
}

test_kernels_that_do_not_defer_timers() {
    local RECORDED=(setarch --uname-2.6 "${RECORDED[@]}")
    sampled "$SUITE/stress" fork
    sampled "$SUITE/split" 1 500 cpu
    assert_json "$RANK" "$SECONDS_IN"'seconds_in("main;hot") > 0.02'
}

test_a_container_launcher_can_enter_namespaces() {
    run profile-ranks --no-collect unshare --map-root-user --mount id -u
    assert_status 0
    assertEquals '0 ' "$OUT $ERR"
    run profile-ranks --no-collect unshare --map-root-user --pid --fork true
    assert_status 0
    assertEquals '' "$ERR"
}

test_descriptors_and_cancellation_are_the_programs_own() {
    sampled "$SUITE/stress" descriptors
    sampled "$SUITE/stress" cancel
}

test_brief_threads_and_many_threads_keep_their_time() {
    sampled "$SUITE/stress" brief
    assert_json "$RANK" '[.samples[] | select(.main | not).running] | add >= 0.3'
    assert_json "$RANK" "$SECONDS_IN"'seconds_in("compute") > 0.1'
    sampled "$SUITE/stress" many
    assert_json "$RANK" '.sampling.cpu >= 144 * 0.004'
}

test_time_in_mpi_goes_to_the_calling_line() {
    run mpirun -n 3 -x LD_PRELOAD="$MPI_RUNTIME" "$SUITE/in_mpi" 0.6
    assert_status 0
    local ranks line
    ranks=$(dump | jq -s 'sort_by(.rank)')
    line=$(place in_mpi.c barrier | cut -d: -f2)
    assert_json "$ranks" 'all(.sampling.asked_hz == 250)'
    assert_json "$ranks" "$SECONDS_IN"'.[0] | seconds_in(";main;work") > 0.45'
    assert_json "$ranks" '.[1:] | all([.samples[] | select(.call == "MPI_Barrier" and .line == '"$line"'
        and (.stack | test("^;_start.*;main;meet$"))) | .running + .blocked] | add > 0.45)'
    assert_json "$ranks" '.[0].sampling.work_cpu > .[1].sampling.work_cpu'
    assert_json "$ranks" 'all(any(.samples[]; .call == "MPI_Init"))'
    assert_json "$ranks" '[.[].samples[] | select(.main | not).blocked] | add + 0 == 0'
}

test_debuggers_are_not_sampled_unless_asked() {
    run gdb -nx -batch -ex 'set startup-with-shell off' -ex "set environment LD_PRELOAD=$MPI_RUNTIME" \
        -ex 'handle SIG33 stop print' -ex 'set environment RANKWISE_SAMPLE_HZ=' -ex run \
        --args "$SUITE/in_mpi" 0.1
    assert_has "$OUT" 'exited normally'
    assert_json "$(dump)" '.sampling == null'
}

test_valgrind_finds_nothing_to_say() {
    build linked waiting.c -Wl,--no-as-needed "$RUNTIME" "-Wl,-rpath,$BUILD/lib"
    RANKWISE_SAMPLE_HZ=100 run valgrind -q --fair-sched=yes "$SUITE/linked" stop 2>/dev/null
    assert_status 143
    assert_lacks "$ERR" ==
}

run_tests "$@"
