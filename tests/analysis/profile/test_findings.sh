#!/usr/bin/env bash
# Findings on real runs with planted faults, and none on healthy ones, however busy the machine.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() {
    build_program "$PROGRAMS/faults.c" faults
    # shellcheck disable=SC2119 # no settings of our own
    cluster_start
    # Ranks that yield would spend the run waiting for a core, and not on their fault.
    export OMPI_MCA_mpi_yield_when_idle=0
}

suite_teardown() {
    cluster_stop
}

# findings_of ARGUMENT...: run that on two ranks, and put its findings in OUT.
findings_of() {
    record out -n 2 "$@"
    run merge-profiles --format json out
    assert_status 0
    assert_json "$OUT" .complete
    OUT=$(jq .findings <<<"$OUT")
}

# With one core in all, two ranks do share it.
assert_no_findings() {
    assert_json "$OUT" "map(select(.kind != \"shared_core\" or $(nproc) > 1)) == []"
}

test_even_work_has_none() {
    findings_of "$SUITE/faults" even
    assert_no_findings
}

test_a_run_that_only_starts_mpi_has_none() {
    findings_of "$SUITE/faults"
    assert_no_findings
}

test_imbalance_names_the_rank_and_where_others_wait() {
    findings_of "$SUITE/faults" imbalance
    assert_json "$OUT" "map(select(.kind == \"imbalance\"))[0] | .ranks == [1] and .stake_s > 0.2 and
        .where.line == $(line_of faults.c 'the barrier') and
        (.text | contains(\"MPI_Barrier from steps at faults.c:$(line_of faults.c 'the barrier')\"))"
}

# A recorded run, since time with no core is an excuse, and a busy machine can give any amount of it.
test_ranks_that_take_turns() {
    cp -r "$ROOT/tests/data/turns_v1" out
    run merge-profiles --format json out
    assert_json "$OUT" '.findings | length == 1 and (.[0] | .kind == "shifting_imbalance" and
        .ranks == [0, 1] and .where.line == 39 and (.text | contains("from turns at faults.c:39")))'
}

test_a_flood_of_messages_names_its_line() {
    findings_of "$SUITE/faults" messages
    assert_json "$OUT" "map(select(.kind == \"tiny_messages\"))[0].text |
        contains(\"100000 of\") and contains(\"faults.c:$(line_of faults.c 'the flood')\")"
}

test_a_flood_of_writes_names_its_file() {
    findings_of "$SUITE/faults" writes
    assert_json "$OUT" 'map(select(.kind == "tiny_writes"))[0].text | contains("/tiny.dat")'
}

test_io_on_one_rank() {
    findings_of "$SUITE/faults" serial
    assert_json "$OUT" 'map(select(.kind == "serial_io"))[0] |
        .ranks == [0] and (.text | contains("/all.dat"))'
}

test_ranks_on_one_core() {
    local core
    core=$(taskset -cp $$ | sed 's/.*[ ,-]//')
    findings_of taskset -c "$core" "$SUITE/faults" even
    assert_json "$OUT" "map(select(.kind == \"shared_core\"))[0] |
        .ranks == [0, 1] and (.text | contains(\"share core $core \"))"
}

test_a_slow_node() {
    run srun --mpi=pmix --nodes 2 --ntasks-per-node 2 profile-ranks "$SUITE/faults" node
    assert_status 0
    run merge-profiles --format json out
    assert_json "$OUT" '.findings | map(select(.kind == "slow_node"))[0] |
        .ranks == [2, 3] and (.text | contains("on n2"))'
}

run_tests "$@"
