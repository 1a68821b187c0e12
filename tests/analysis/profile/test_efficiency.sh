#!/usr/bin/env bash
# Efficiency of real runs, against the ranks' own clocks. What depends on timing is checked on
# recordings, and a live run only for what holds however the ranks were scheduled.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    "${MPICC:-mpicc}" -g -O2 "$PROGRAMS/losses.c" -o losses
}

# add_own_clocks LOG: put what the ranks measured into OUT, under "own".
add_own_clocks() {
    OUT=$(jq --slurpfile own <(awk '$1 == "span" { print "[" $2 "," $4 "]" }' "$1") \
        '.own = ($own | {span: map(.[0]) | max, most: map(.[1]) | max, all: map(.[1]) | add})' <<<"$OUT")
}

# profile_of ARGUMENT...: run that now, and put its JSON in OUT.
profile_of() {
    record out "$@"
    run merge-profiles --format json out
    assert_status 0
    add_own_clocks out.log
}

# recording_of NAME ARGUMENT...: the same, from a recording.
recording_of() {
    recording "$1" profile-ranks "${@:2}"
    add_own_clocks run.log
}

# assert_factor KEY EXPRESSION
assert_factor() {
    assert_json "$(jq '{efficiency, own, ranks}' <<<"$OUT")" ".efficiency.$1 - ($2) | fabs < 0.03"
}

test_uneven_work_is_load_balance_and_is_charged_to_the_extra_work() {
    recording_of uneven -n 2 "$SUITE/losses" uneven 8 60000
    assert_factor load_balance '.own.all / 2 / .own.most'
    assert_factor communication '.own.most / .own.span'
    assert_factor parallel '.own.all / 2 / .own.span'
    assert_json "$OUT" ".late_code[0] | .function == \"extra_work\" and .ranks == [1] and
        .before.line == $(line_of losses.c 'the sum')"
    assert_json "$OUT" '[.critical_path[:2][].function] | sort == ["extra_work", "usual_work"]'
}

# Our clocks are read just outside the program's own, so our times are never the shorter.
test_a_live_run_is_measured_and_replayed() {
    profile_of -n 2 --trace "$SUITE/losses" uneven 8 30000
    assert_json "$OUT" '.efficiency | .method == "trace" and .coverage == 1 and .estimated_transfer > 0'
    assert_json "$OUT" '.efficiency.time_s > 0.99 * .own.span'
    assert_json "$OUT" '.efficiency.parallel * 2 * .efficiency.time_s > 0.99 * .own.all'
    assert_json "$OUT" ".waits[0] | .line == $(line_of losses.c 'the sum') and .waiting_s > 0"
    assert_json "$OUT" '.late_code != [] and .critical_path != []'
    assert_json "$OUT" '[.over_time[] | .compute + .mpi + .io + .idle + .startup - 1 | fabs < 1e-6] |
        length > 10 and all'
    assertEquals "$(jq -c .efficiency <<<"$OUT")" "$(jq -c .efficiency out/latest/summary.json)"
}

# With no network, a chain would take just the sum of its ranks' work.
test_a_chain_is_serialisation_and_the_trace_agrees() {
    recording_of chain -n 3 --trace "$SUITE/losses" chain 8 40000
    assert_json "$OUT" '.efficiency | .method == "trace" and .coverage == 1'
    assert_factor serialisation '.own.most / .own.all'
    assert_factor transfer '.own.all / .own.span'
    assert_factor estimated_transfer .efficiency.transfer
    assert_json "$OUT" ".waits[] | select(.line == $(line_of losses.c 'the link')).waiting_s > 0.1"
}

test_a_late_receiver_is_waited_for() {
    recording_of late -n 2 "$SUITE/losses" late 5 100000
    assert_json "$OUT" ".waits[0] | .line == $(line_of losses.c 'the early send') and .waiting_s > 0.2"
    assert_json "$OUT" '.late_code[0] | .function == "extra_work" and .ranks == [0]'
}

test_large_messages_are_transfer() {
    recording_of big -n 2 "$SUITE/losses" big 40 1000
    assert_factor transfer '.own.most / .own.span'
    assert_json "$OUT" '[.findings[].kind] == ["transfer"]'
}

test_many_calls_leave_a_bounded_profile() {
    profile_of -n 2 "$SUITE/losses" halo 20000 0
    assert_json "$OUT" '.efficiency | .method == "windows" and .coverage > 0 and .coverage < 1'
    assertTrue 'under 1 MB' "(($(cat out/latest/*.prof | wc -c) < 1000000))"
}

test_a_dispatcher_is_recognised() {
    recording_of dispatch -n 3 "$SUITE/losses" dispatch 5 100000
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
    assert_json "$OUT" '.efficiency.parallel > 0'
    assert_json "$OUT" '.efficiency.serialisation == null and .waits == [] and .over_time == []'
    assert_has "$(<out.log)" 'Serialisation and transfer are not known'
}

run_tests "$@"
