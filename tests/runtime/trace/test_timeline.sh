#!/usr/bin/env bash
# --trace, read back as JSON, on one node and across two; and Callgrind limited to a zone.
# shellcheck source=../../support/common.sh
source "$(dirname "$0")/../../support/common.sh"
# shellcheck source=../../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

PROGRAMS=$ROOT/tests/runtime/trace/programs
BALANCED='[.traceEvents[] | select(.ph == "B" or .ph == "E")] | group_by([.pid, .tid]) |
    all((map(.ts) | . == sort) and (map(select(.ph == "B")) | length) * 2 == length)'
MESSAGES='[.traceEvents[] | select(.cat == "message")] | group_by(.id) | map(sort_by(.ph == "f"))'

suite_setup() {
    read -ra FLAGS < <(pkg-config --cflags --libs rankwise)
    mpicc -g -O2 "$PROGRAMS/exchange.c" -o exchange "${FLAGS[@]}"
    cluster_start
}

suite_teardown() {
    cluster_stop
}

# assert_ring TRACE RANKS STEPS
assert_ring() {
    assert_json "$1" "$BALANCED"
    assert_json "$1" "$MESSAGES | length == $2 * $3 and
        all(length == 2 and .[0].ts <= .[1].ts and (.[0].pid + 1) % $2 == .[1].pid)"
}

test_every_zone_region_call_and_message_is_there() {
    run profile-ranks -n 3 --trace "$SUITE/exchange" 50
    run merge-profiles --format chrome out
    assert_status 0
    assert_ring "$OUT" 3 50
    assert_json "$OUT" '[.traceEvents[] | select(.ph == "B") | .name] | group_by(.) | map({(.[0]): length}) | add |
        .["step \"quoted\""] == 150 and .MPI_Send == 150 and .MPI_Wait == 150 and .ring == 3 and .MPI_Barrier == 3'
    assert_has "$OUT" "step at exchange.c:$(grep -n 'the send' "$PROGRAMS/exchange.c" | cut -d: -f1)"
}

test_a_zone_lasts_as_long_as_the_profile_says() {
    run profile-ranks -n 1 --trace "$SUITE/exchange" 1
    local seconds
    seconds=$(merge-profiles --format json out | jq '.zones[] | select(.name == "nap").inclusive_s.max')
    assert_json "$(merge-profiles --format chrome out)" "[.traceEvents[] | select(.tid == 1 and .ts)] |
        (map(.name) | index(\"nap\")) as \$at | (.[\$at + 1].ts - .[\$at].ts) as \$us |
        \$us >= 20000 and (\$us - $seconds * 1e6 | fabs) < 0.01"
}

test_no_message_arrives_early_across_nodes() {
    run srun --mpi=pmix -N 2 -n 4 profile-ranks --trace "$SUITE/exchange" 100
    assert_status 0
    assert_ring "$(merge-profiles --format chrome out)" 4 100
}

test_a_full_trace_says_what_it_dropped_and_the_totals_stay_whole() {
    run profile-ranks -n 1 --trace=1 "$SUITE/exchange" 30000
    assertTrue 'within its cap' "(($(cat out/latest/*.prof | wc -c) < 1200000))"
    assert_json "$(merge-profiles --format json out)" '.mpi[] | select(.name == "MPI_Send").calls == 30000'
    merge-profiles --format chrome out >trace.json 2>remarks
    assert_matches "$(<remarks)" 'filled up on rank 0, and [0-9]+ later events were dropped'
    assert_matches "$(tail -n 1 trace.json)" '"dropped_events":[1-9]'
    assertEquals "$(grep -c '"ph":"B"' trace.json)" "$(grep -c '"ph":"E"' trace.json)"
}

test_a_run_with_no_timeline_says_how_to_get_one() {
    run profile-ranks -n 1 "$SUITE/exchange" 1
    run merge-profiles --format chrome out
    assert_status 1
    assert_has "$ERR" 'profile-ranks --trace'
}

test_callgrind_counts_one_zone_alone() {
    cc -g -O1 "$PROGRAMS/phases.c" -o phases "${FLAGS[@]}"
    RANKWISE_CALLGRIND_ONLY=chosen valgrind -q --tool=callgrind --instr-atstart=no --collect-atstart=no \
        --callgrind-out-file=counts ./phases
    run callgrind_annotate --auto=no --threshold=100 counts
    # Five visits of 100,000 turns, each of four to nine instructions.
    assert_matches "$OUT" '[2-4],[0-9]{3},[0-9]{3} [^'$'\n'']*chosen_work'
    assert_lacks "$OUT" before_work
    assert_lacks "$OUT" after_work
}

run_tests "$@"
