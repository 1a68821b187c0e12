#!/usr/bin/env bash
# The views and exports of samples, on programs with a known split.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

# The shares are those of a recorded run, with what the program measured in it. In a fresh one they
# would depend on how busy the machine is.
suite_setup() {
    cc -g -O2 "$PROGRAMS/split.c" -o split
    cp -r "$ROOT/tests/data/split_v1" out
    TRUTH=$(<out/truth.json)
}

# assert_share NAME SHARE: it is within 3 points of what the program measured for NAME.
assert_share() {
    assert_json "$TRUTH" "(.$1 - ${2:-null} | fabs) < 0.03"
}

test_functions_have_their_true_shares_even_if_inlined_or_asleep() {
    run merge-profiles --format json "$SUITE/out"
    local name
    for name in heavy light rest; do
        assert_share $name "$(jq ".wall_s.max as \$all | .functions[] |
            select(.name == \"$name\").total_s.max / \$all" <<<"$OUT")"
    done
    assert_json "$OUT" '.functions[] | select(.name == "main") | .self_s.max < .total_s.max / 50'
    assert_json "$OUT" '.sampling | .samples == 221 and .asked_hz == 250 and (.achieved_hz | round) == 276'
}

test_lines_come_with_their_text() {
    run merge-profiles --format json "$SUITE/out"
    assert_json "$OUT" ".lines[0] | .line == $(line_of split.c 'heavy loop') and
        .function == \"heavy\" and (.text | contains(\"sink * 0.5\"))"
    assert_json "$OUT" ".lines[] | select(.line == $(line_of split.c 'the sleep')).blocked_share > 0.9"
    run merge-profiles --show lines,tree "$SUITE/out"
    assert_matches "$OUT" "split.c:$(line_of split.c 'light loop') +for \(int i"
    assert_has "$OUT" 'sleep (blocked)'
    assert_lacks "$OUT" '_start'
}

test_mpi_time_is_on_the_calling_line() {
    if is_recording; then build_program "$PROGRAMS/faults.c" faults; fi
    recording imbalance profile-ranks -n 2 ./faults imbalance
    assert_json "$OUT" ".lines[] | select(.line == $(line_of faults.c 'the barrier')) |
        .mpi_share > 0.95 and .slowest_rank == 0 and .time_s.max > 0.3"
    assert_json "$OUT" '.functions[] | select(.name == "compute").slowest_rank == 1'
    assert_json "$OUT" '.functions[] | select(.name == "MPI_Barrier") | .self_s == .total_s'
}

test_callgrind_annotate_reads_the_export() {
    run merge-profiles --format callgrind -o callgrind.out "$SUITE/out"
    assert_status 0
    sed -i "s|/home/me/|$PROGRAMS/|" callgrind.out
    run callgrind_annotate --inclusive=yes --threshold=100 callgrind.out
    assert_status 0
    assertEquals '' "$ERR"
    local name
    for name in heavy light rest; do
        assert_share $name "$(sed -n "s|^[ 0-9,]*( *\([0-9.]*\)%).*split.c:$name .*|\1 / 100|p" <<<"$OUT")"
    done
    assert_share heavy "$(sed -n 's|^[ 0-9,]*( *\([0-9.]*\)%).*heavy loop.*|\1 / 100|p' <<<"$OUT")"
}

test_folded_stacks_add_up() {
    run merge-profiles --format folded "$SUITE/out"
    assert_status 0
    assertEquals '' "$(grep -v -E '^[^ ].* [0-9]+$' <<<"$OUT")"
    assert_share light "$(awk '{ all += $NF } /;main;light/ { part += $NF } END { print part / all }' <<<"$OUT")"
}

test_the_flame_graph_is_sound_svg_with_true_widths() {
    run merge-profiles -o flame.svg "$SUITE/out"
    assert_status 0
    run /usr/bin/python3 -c 'import xml.etree.ElementTree as tree
for box in tree.parse("flame.svg").getroot().findall("{*}svg"):
    if box.find("{*}text").text == "heavy":
        print(float(box.get("width").rstrip("%")) / 100)'
    assert_share heavy "$OUT"
}

test_a_run_is_readable_without_its_program() {
    cp "$PROGRAMS/split.c" .
    cc -g -O2 split.c -o split
    record out -n 1 ./split 0.2
    rm split split.c
    run merge-profiles --show lines out
    assert_has "$OUT" 'heavy loop'
}

test_an_unstripped_copy_gives_the_lines() {
    strip -o stripped "$SUITE/split"
    record out -n 1 ./stripped 0.2
    run merge-profiles --show summary,functions out
    assert_matches "$OUT" 'stripped\+0x[0-9a-f]+'
    assert_has "$OUT" 'build with -g'
    run merge-profiles --exe "$SUITE/split" --show lines out
    assert_has "$OUT" 'heavy loop'
}

run_tests "$@"
