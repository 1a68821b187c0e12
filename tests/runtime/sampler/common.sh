# shellcheck shell=bash
# What the sampler's tests and its benchmark share.

# shellcheck source=../crash/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../crash/common.sh"
PROGRAMS=$ROOT/tests/runtime/sampler/programs

# For jq: the seconds in a rank's samples whose stack matches.
SECONDS_IN='def seconds_in(re): [.samples[] | select(.stack | test(re)) | .running + .blocked] | add + 0;'

# worst_error TRUTH: how many points the saved shares are, at most, from those that `split` printed.
worst_error() {
    dump | jq --argjson truth "$1" "$SECONDS_IN"'
        . as $rank | seconds_in("") as $all | ([$truth[]] | add) as $true_all | $truth | to_entries
        | map(.key as $name | ($rank | seconds_in(";main;\($name)(;|$)")) / $all - .value / $true_all)
        | map(fabs) | max * 100'
}
