#!/usr/bin/env bash
# The heap's table and its finding, on programs that hold known amounts. Growth is judged against
# their steps, not the clock; analysis/profile/unit/test_heap.c has the cases that turn on time.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    COMPILER=c++ build shares shares.cpp -w
    COMPILER=mpicc build hungry hungry.c -w
}

assert_known_shares() {
    local mark heap
    heap=$(merge-profiles --format json out | jq .heap)
    for mark in 'nodes: 20' 'mixed: 20' 'large: 20' 'vector: 100' 'mapped: 40' 'begun: 10'; do
        assert_json "$heap" "map(select(.line == $(line_of shares.cpp "$mark")))[0]
            | [.live_bytes.max, .peak_bytes.max] | all(. / 1048576 / ${mark#*: } | . > 0.87 and . < 1.13)"
    done
    assert_json "$heap" 'map(select(.line and .peak_bytes.max > 4e6)) | length == 6'
    assert_json "$heap" 'map(.reserved_bytes.max) | max == 500 * 1048576'
}

test_each_line_gets_its_share_and_untouched_memory_none() {
    run profile-ranks --launcher none "$SUITE/shares"
    assert_known_shares
    assert_has "$(<out/latest/report.html)" 'The peak of each call path'
    assert_matches "$(merge-profiles --show heap out)" "100 MiB  main at shares.cpp:$(line_of shares.cpp 'vector: 100')"
}

test_jemalloc_and_tcmalloc_which_have_their_own_new() {
    local allocator
    for allocator in libjemalloc.so.2 libtcmalloc_minimal.so.4; do
        LD_PRELOAD=$allocator run profile-ranks --launcher none "$SUITE/shares"
        assert_lacks "$ERR" 'cannot be preloaded'
        assert_known_shares
        rm -r out
    done
}

test_it_can_be_switched_off() {
    RANKWISE_OFF=heap run profile-ranks --launcher none "$SUITE/shares"
    assert_json "$(merge-profiles --format json out)" '.heap == []'
}

test_a_leak_is_a_finding_and_shows_in_a_comparison() {
    run profile-ranks --out before -n 2 "$SUITE/hungry" cache 120
    assert_json "$(<before/latest/summary.json)" '.outcome == "ok" and all(.findings[]; .kind != "memory_growth")'
    run profile-ranks -n 2 "$SUITE/hungry" leak 120
    assert_summary ".findings[] | select(.kind == \"memory_growth\") | .where.line == $(line_of hungry.c leak)"
    assert_has "$ERR" 'never stopped growing on rank 1.'
    assert_has "$(<out/latest/report.html)" 'The largest lines on rank 1'
    assert_matches "$(merge-profiles --diff before out)" 'Memory by line.*\+[0-9.]+ MiB +[^ ]+  step'
}

test_a_python_leak_has_the_scripts_line() {
    run profile-ranks --launcher none /usr/bin/python3 "$PROGRAMS/history.py" 250 stalling
    assert_summary ".findings[] | select(.kind == \"memory_growth\") | .where.line == $(line_of history.py leak)"
}

run_tests "$@"
