#!/usr/bin/env bash
# Efficiency of real runs, against the ranks' own clocks, so that it holds on a busy machine too.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    "${MPICC:-mpicc}" -g -O2 "$PROGRAMS/losses.c" -o losses
}

# profile_of ARGUMENT...: put that run's JSON in OUT, with what the ranks measured under "own".
profile_of() {
    record out "$@"
    run merge-profiles --format json out
    assert_status 0
    OUT=$(jq --slurpfile own <(awk '$1 == "span" { print "[" $2 "," $4 "]" }' out.log) \
        '.own = ($own | {span: map(.[0]) | max, most: map(.[1]) | max, all: map(.[1]) | add})' <<<"$OUT")
}

# assert_factor KEY EXPRESSION
assert_factor() {
    assert_json "$(jq '{efficiency, own, ranks}' <<<"$OUT")" ".efficiency.$1 - ($2) | fabs < 0.03"
}

test_uneven_work_is_load_balance_and_is_charged_to_the_extra_work() {
    profile_of -n 2 "$SUITE/losses" uneven 8 60000
    assert_factor load_balance '.own.all / 2 / .own.most'
    assert_factor communication '.own.most / .own.span'
    assert_factor parallel '.own.all / 2 / .own.span'
    assert_json "$OUT" ".late_code[0] | .function == \"extra_work\" and .ranks == [1] and
        .before.line == $(line_of losses.c 'the sum')"
    assert_json "$OUT" '[.critical_path[:2][].function] | sort == ["extra_work", "usual_work"]'
    assert_json "$OUT" '[.over_time[] | .compute + .mpi + .io + .idle + .startup - 1 | fabs < 1e-6] |
        length > 20 and all'
    assertEquals "$(jq -c .efficiency <<<"$OUT")" "$(jq -c .efficiency out/latest/summary.json)"
}

# With no network, a chain would take just the sum of its ranks' work.
test_a_chain_is_serialisation_and_the_trace_agrees() {
    profile_of -n 3 --trace "$SUITE/losses" chain 8 40000
    assert_json "$OUT" '.efficiency | .method == "trace" and .coverage == 1'
    assert_factor serialisation '.own.most / .own.all'
    assert_factor transfer '.own.all / .own.span'
    assert_factor estimated_transfer .efficiency.transfer
    assert_json "$OUT" ".waits[] | select(.line == $(line_of losses.c 'the link')).waiting_s > 0.1"
}

test_a_late_receiver_is_waited_for() {
    profile_of -n 2 "$SUITE/losses" late 5 100000
    assert_json "$OUT" ".waits[0] | .line == $(line_of losses.c 'the early send') and .waiting_s > 0.2"
    assert_json "$OUT" '.late_code[0] | .function == "extra_work" and .ranks == [0]'
}

test_many_calls_leave_a_bounded_profile() {
    profile_of -n 2 "$SUITE/losses" halo 20000 0
    assert_json "$OUT" '.efficiency | .method == "windows" and .coverage > 0 and .coverage < 1'
    assertTrue 'under 1 MB' "(($(cat out/latest/*.prof | wc -c) < 1000000))"
}

test_a_dispatcher_is_recognised() {
    profile_of -n 3 "$SUITE/losses" dispatch 5 100000
    assert_json "$OUT" '.efficiency.dispatcher == 0 and all(.findings[]; .kind != "imbalance")'
}

test_a_short_failed_run_gets_no_advice() {
    profile_of -n 2 "$SUITE/losses" late 3 100000 fail
    assert_json "$OUT" '.findings == []'
    run merge-profiles out
    assert_has "$OUT" 'no advice on speed'
    assert_lacks "$OUT" 'No findings'
}

test_windows_and_history_can_be_turned_off() {
    RANKWISE_OFF=windows,history profile_of -n 2 "$SUITE/losses" chain 3 50000
    assert_factor parallel '.own.all / 2 / .own.span'
    assert_json "$OUT" '.efficiency.serialisation == null and .waits == [] and .over_time == []'
    assert_has "$(<out.log)" 'Serialisation and transfer are not known'
    assert_lacks "$(<out.log)" 'No findings'
}

run_tests "$@"
