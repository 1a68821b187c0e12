# shellcheck shell=bash
# What the tests of the heap share.

# shellcheck source=../crash/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../crash/common.sh"
PROGRAMS=$ROOT/tests/runtime/heap/programs

# line_of SOURCE MARK: the number of the line that ends in that comment.
line_of() {
    grep -nE "(/\* $2 \*/|[#!] $2)\$" "$PROGRAMS/$1" | cut -d: -f1
}

# assert_blames RANK SOURCE MARK PATTERN: the verdict's sentence matches, and ends with that place.
assert_blames() {
    assert_matches "$(jq -r .text out/latest/summary.json)" "^$4.* \\(rank $1, $2:$(line_of "$2" "$3")\\)\$"
}

assert_summary() {
    assert_json "$(<out/latest/summary.json)" "$1"
}
