# shellcheck shell=bash
# What the tests of hangs share. Source it after common.sh.

HANGS=$ROOT/tests/analysis/hang/programs/hangs.c

# Optimised, but each scenario keeps its own calls and, though called by pointer, its own frame.
build_hangs() {
    mpicc -g -O2 -pthread -fno-tree-tail-merge -fno-crossjumping -fno-optimize-sibling-calls -fno-ipa-icf \
        "$HANGS" -o "$SUITE/hangs"
}

# The number of the line that is marked "at: NAME".
line_of() {
    grep -n "at: $1 \*/" "$HANGS" | cut -d: -f1
}

# assert_verdict OUTCOME RANKS MARK REGEX: about the newest run.
assert_verdict() {
    local summary
    summary=$(<out/latest/summary.json)
    assert_json "$(jq -c '{outcome, ranks_at_fault, where, text}' <<<"$summary")" \
        "(.outcome | test(\"^$1$\")) and .ranks_at_fault == [$2] and .where.line == $(line_of "$3")"
    assert_matches "$(jq -r .text <<<"$summary")" "$4"
}
