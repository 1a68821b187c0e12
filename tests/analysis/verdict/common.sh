# shellcheck shell=bash
# What the tests of parse-backtrace and collect-job share. Source this after tests/support/common.sh.

PROGRAMS=$ROOT/tests/analysis/verdict/programs
# shellcheck disable=SC2034 # for the tests
SAMPLES=$ROOT/tests/data/backtraces ZOO=$BUILD/tests/analysis/zoo

# line_of MARK [FILE]
line_of() {
    grep -nE "(/\*|!) $1( |$)" "${2:-$PROGRAMS/halo.c}" | cut -d: -f1
}

# build_halo OUTPUT [FLAG]...: from a copy, ./halo.c, that a test may edit.
build_halo() {
    [[ -e halo.c ]] || cp "$PROGRAMS/halo.c" .
    "${HALO_CC:-cc}" -o "$1" -O2 -g "${@:2}" halo.c
}

# crash PROGRAM [ARG]...: record it, which leaves out/latest/Backtrace.0.
crash() {
    (profile-ranks --no-collect "$@" || true) 2>/dev/null
}

# parse ARG...: sets OUT to the JSON, and FRAMES to the first group's own, as "function:line ...".
parse() {
    run parse-backtrace --format json "$@"
    FRAMES=$(jq -r '[.groups[0].frames[] | select(.own) | "\(.function):\(.line)"] | join(" ")' <<<"$OUT")
}

assert_halo_frames() {
    assertEquals "${1-}" \
        "store:$(line_of STORE) update_halo:$(line_of UPDATE) main:$(line_of MAIN)" "$FRAMES"
}

assert_no_lines() {
    assert_json "$OUT" '[.groups[].frames[].line] | length > 0 and all(. == null)'
}
