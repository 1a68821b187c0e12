#!/usr/bin/env bash
# The manual's examples of a new table and a new finding, which module.mk builds, reach every format.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    mkdir bin && ln -s "$BUILD" build
    cp "$BUILD"/tests/analysis/profile/example/{merge-profiles,collect-job} bin
    PATH=$PWD/bin:$PATH
    cp -r "$ROOT"/tests/data/{turns_v1,profile_v1} .
}

test_the_table_agrees_with_the_call_sites() {
    run merge-profiles --format json "$SUITE/turns_v1"
    assert_json "$OUT" '.barriers == [.sites[] | select(.name == "MPI_Barrier") |
        {function, file, line, module: .module, time_s, calls}] and .barriers[0].calls == 8'
}

test_it_is_in_text_csv_and_comparisons() {
    run merge-profiles --show barriers "$SUITE/turns_v1"
    assert_matches "$OUT" 'Barriers.*Calls  Line.* 8  turns at faults.c:39$'
    run merge-profiles --help
    assert_has "$OUT" barriers
    run merge-profiles --format csv "$SUITE/turns_v1"
    assert_has "$OUT" 'barriers,turns at faults.c:39,,8,,time_s,'
    run merge-profiles --diff --format json "$SUITE"/{profile_v1,turns_v1}
    assert_json "$OUT" '[.rows[] | select(.kind == "barrier") | [.name, .calls]] ==
        [["turns", [0, 8]], ["main", [2, 0]]]'
}

test_it_is_in_the_report_with_its_finding() {
    run collect-job "$SUITE/turns_v1"
    assert_matches "$(<"$SUITE/turns_v1/report.html")" 'section id=barriers>.*turns at faults.c:39'
    assert_json "$(<"$SUITE/turns_v1/summary.json")" '.findings[] | select(.kind == "barriers") |
        .where.line == 39 and .stake_s > 0.9'
}

test_the_general_finding_is_reported() {
    run merge-profiles --format json "$SUITE/profile_v1"
    assert_json "$OUT" '.findings[0] | .kind == "slow_start" and .where == null'
}

run_tests "$@"
