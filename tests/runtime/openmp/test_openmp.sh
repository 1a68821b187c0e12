#!/usr/bin/env bash
# OpenMP threads under GCC's library and LLVM's, on programs whose efficiency is known. They sleep
# for their work, so they need no cores.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
SOURCE=$ROOT/tests/runtime/openmp/programs/known.c
WAYS=(serial uneven turns critical even tasks)

suite_setup() {
    local compiler way
    for compiler in gcc clang; do
        OMPI_CC=$compiler mpicc -g -O1 -fopenmp "$SOURCE" -o $compiler
        for way in "${WAYS[@]}"; do
            timeout 120 profile-ranks --no-collect --run "$compiler-$way" -n 1 ./$compiler "$way" </dev/null &
        done
        wait
    done
}

# holds WAY FILTER: of the profile under each compiler.
holds() {
    # shellcheck disable=SC2016 # a variable of jq
    local compiler near='def near($want): . - $want | fabs < 0.05;'
    for compiler in gcc clang; do
        assert_json "$(merge-profiles --format json "$SUITE/out/$compiler-$1" |
            jq "{compiler: \"$compiler\", efficiency, findings, parallel_regions, threads, serial_code}")" "$near $2"
    done
}

test_serial_code_is_charged_with_the_idle_threads() {
    holds serial '.efficiency | (.serial_code | near(0.6)) and (.thread_balance | near(1))'
    holds serial '.serial_code[0] | .function == "work" and .caller == "serial_part"'
    holds serial '.findings[0] | .kind == "serial_code" and (.text | contains("serial_part"))'
}

test_uneven_work_names_the_region_and_the_thread() {
    local line
    line=$(grep -n 'the region' "$SOURCE" | cut -d : -f 1)
    holds uneven '.efficiency | (.thread_balance | near(0.6)) and (.serial_code | near(1))'
    holds uneven ".parallel_regions | length == 1 and .[0].line == $line and .[0].calls == 3"
    holds uneven '.findings[0] | .kind == "thread_imbalance" and (.text | contains("thread 1 has"))'
    holds uneven '.threads | map(.thread) == [0, 1] and (.[0].busy_s.max / .[1].busy_s.max | near(0.2))'
}

test_taking_turns_is_synchronisation() {
    holds turns '.efficiency | (.synchronisation | near(0.5)) and (.thread_balance | near(1))'
    holds critical '.efficiency.synchronisation | near(0.5)'
}

test_even_work_and_tasks_get_no_finding_on_threads() {
    holds even '(.efficiency.threads | near(1)) and .findings == []'
    holds tasks '.parallel_regions[0].imbalance_s == null and .findings == []'
}

test_every_construct_gives_the_same_results_with_and_without_the_recorder() {
    local compiler plain
    for compiler in gcc clang; do
        plain=$(mpirun -n 1 "$SUITE/$compiler" forms)
        assert_matches "$plain" '^100100 167167 11 13 34 621 '
        assertEquals "$plain" "$(profile-ranks --no-collect -n 1 "$SUITE/$compiler" forms)"
        assert_json "$(merge-profiles --format json out/latest)" '.parallel_regions | length == 5'
        assertEquals "$plain" "$(RANKWISE_OFF=openmp profile-ranks --no-collect -n 1 "$SUITE/$compiler" forms)"
        assert_json "$(merge-profiles --format json out/latest)" '.parallel_regions == []'
    done
}

test_cores_that_were_paid_for_and_not_used_are_a_finding() {
    SLURM_CPUS_PER_TASK=16 profile-ranks --no-collect -n 1 "$SUITE/gcc" even
    assert_json "$(merge-profiles --format json out)" '[.findings[].kind] == ["unused_cores"]'
}

run_tests "$@"
