#!/usr/bin/env bash
# OpenMP threads under GCC's library and LLVM's, on programs whose efficiency is known. They sleep
# for their work. What depends on timing is checked on recordings.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
# shellcheck source=../../support/recordings.sh
source "$ROOT/tests/support/recordings.sh"
export OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive KMP_BLOCKTIME=0
SOURCE=$ROOT/tests/runtime/openmp/programs/known.c

suite_setup() {
    local compiler
    for compiler in gcc clang; do
        OMPI_CC=$compiler mpicc -g -O1 -fopenmp "$SOURCE" -o $compiler
    done
}

# holds WAY FILTER...: of the recording under each compiler.
holds() {
    # shellcheck disable=SC2016 # a variable of jq
    local compiler filter near='def near($want): . - $want | fabs < 0.03;'
    for compiler in gcc clang; do
        recording "threads_${compiler}_$1" profile-ranks -n 1 "$SUITE/$compiler" "$1"
        OUT=$(jq "{compiler: \"$compiler\", efficiency, findings, parallel_regions, threads,
            serial_code, functions: .functions[:3], libraries}" <<<"$OUT")
        for filter in "${@:2}"; do assert_json "$OUT" "$near $filter"; done
    done
}

# Each thread works for as long as it waits, so a wait that counted as work would double its time.
test_a_live_run_tells_work_from_waiting() {
    local compiler own
    for compiler in gcc clang; do
        own=$(profile-ranks --no-collect -n 1 "$SUITE/$compiler" turns)
        run merge-profiles --format json out/latest
        assert_json "$OUT" '.parallel_regions | length == 1 and .[0].calls == 3 and .[0].threads == 2'
        assert_json "$OUT" ".threads[1].busy_s.max / $own | . > 0.99 and . < 1.9"
    done
}

test_serial_code_is_charged_with_the_idle_threads() {
    holds serial '.efficiency | (.serial_code | near(0.6)) and (.thread_balance | near(1))' \
        '.serial_code[0] | .function == "work" and .caller == "serial_part"' \
        '.findings[0] | .kind == "serial_code" and (.text | contains("serial_part"))'
}

test_uneven_work_names_the_region_and_the_thread() {
    local line
    line=$(grep -n 'the region' "$SOURCE" | cut -d : -f 1)
    holds uneven '.efficiency | (.thread_balance | near(0.6)) and (.serial_code | near(1))' \
        ".parallel_regions | length == 1 and .[0].line == $line and .[0].calls == 3" \
        '.findings[0] | .kind == "thread_imbalance" and (.text | contains("thread 1 has"))' \
        '.threads | map(.thread) == [0, 1] and (.[0].busy_s.max / .[1].busy_s.max | near(0.2))'
}

test_spinning_is_the_librarys_time_and_no_hot_function() {
    OMP_WAIT_POLICY=active KMP_BLOCKTIME=infinite holds spinning \
        '.efficiency.thread_balance | near(0.6)' \
        '.functions | map(select(.self_s.max > 0.1).name) == ["clock_nanosleep"]' \
        '[.libraries[] | select(.kind == "OpenMP").self_s.max] | add > 0.8'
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
    SLURM_CPUS_PER_TASK=16 profile-ranks --no-collect -n 1 "$SUITE/gcc" even >/dev/null
    assert_json "$(merge-profiles --format json out)" 'any(.findings[]; .kind == "unused_cores")'
}

run_tests "$@"
