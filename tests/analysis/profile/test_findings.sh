#!/usr/bin/env bash
# Findings on real runs with planted faults, and none on healthy ones.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() {
    is_recording || return 0
    build_program "$PROGRAMS/faults.c" faults
    build_program "$PROGRAMS/file_faults.c" file_faults
    # shellcheck disable=SC2119 # no settings of our own
    cluster_start
    # Ranks that yield would spend the run waiting for a core, and not on their fault.
    export OMPI_MCA_mpi_yield_when_idle=0 RANKWISE_OFF=heap
}

suite_teardown() {
    if is_recording; then cluster_stop; fi
}

# findings_of NAME ARGUMENT...: put the findings of that run on two ranks in OUT.
findings_of() {
    recording "$1" profile-ranks -n 2 "${@:2}"
    assert_json "$OUT" .complete
    OUT=$(jq .findings <<<"$OUT")
}

test_healthy_runs_have_none() {
    findings_of even "$SUITE/faults" even
    assert_json "$OUT" '. == []'
    findings_of only_mpi "$SUITE/faults"
    assert_json "$OUT" '. == []'
    findings_of files_sound "$SUITE/file_faults" sound
    assert_json "$OUT" '. == []'
}

test_imbalance_names_the_rank_and_where_others_wait() {
    findings_of imbalance "$SUITE/faults" imbalance
    assert_json "$OUT" "map(select(.kind == \"imbalance\"))[0] | .ranks == [1] and .stake_s > 0.2 and
        .where.line == $(line_of faults.c 'the barrier') and
        (.text | contains(\"MPI_Barrier from steps at faults.c:$(line_of faults.c 'the barrier')\"))"
}

test_ranks_that_take_turns() {
    cp -r "$ROOT/tests/data/turns_v1" out
    run merge-profiles --format json out
    assert_json "$OUT" '.findings | length == 1 and (.[0] | .kind == "shifting_imbalance" and
        .ranks == [0, 1] and .where.line == 39 and (.text | contains("from turns at faults.c:39")))'
}

test_a_flood_of_messages_names_its_line() {
    findings_of messages "$SUITE/faults" messages
    assert_json "$OUT" "map(select(.kind == \"tiny_messages\"))[0].text |
        contains(\"100000 of\") and contains(\"faults.c:$(line_of faults.c 'the flood')\")"
}

test_a_flood_of_writes_names_its_file() {
    findings_of writes "$SUITE/faults" writes
    assert_json "$OUT" 'map(select(.kind == "tiny_writes"))[0].text | contains("/tiny.dat")'
}

test_io_on_one_rank() {
    findings_of serial "$SUITE/faults" serial
    assert_json "$OUT" 'map(select(.kind == "serial_io"))[0] |
        .ranks == [0] and (.text | contains("/all.dat"))'
}

test_each_slow_use_of_files_is_named_with_its_line() {
    local way kind
    truncate -s 1G input.dat
    while read -r way kind; do
        findings_of "files_$way" "$SUITE/file_faults" "$way"
        assert_json "$OUT" ".[0] | .kind == \"$kind\" and
            .where.line == $(grep -n "/\* .*$kind" "$PROGRAMS/file_faults.c" | cut -d: -f1)"
    done <<END
strided strided_writes
small small_writes
independent independent_io
all_read all_read_one_file
tiny_reads tiny_reads
per_rank file_per_rank
look_up file_metadata
END
    findings_of files_reopen "$SUITE/file_faults" reopen
    assert_json "$OUT" '.[0] | .kind == "file_metadata" and (.text | contains("600 flushes"))'
}

test_ranks_on_one_core() {
    findings_of one_core taskset -c 0 "$SUITE/faults" even
    assert_json "$OUT" 'map(select(.kind == "shared_core"))[0] |
        .ranks == [0, 1] and (.text | contains("share core 0 "))'
}

test_a_slow_node() {
    recording slow_node srun --mpi=pmix --nodes 2 --ntasks-per-node 2 profile-ranks "$SUITE/faults" node
    assert_json "$OUT" '.findings | map(select(.kind == "slow_node"))[0] |
        .ranks == [2, 3] and (.text | contains("on n2"))'
}

run_tests "$@"
