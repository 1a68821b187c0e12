# shellcheck shell=bash
# What the solver's tests share.

# shellcheck source=../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
export OMP_WAIT_POLICY=passive
# shellcheck disable=SC2034 # read by the tests
DATA=$ROOT/tests/data/heat

# solve RANKS ARGUMENT...: a run that must succeed.
solve() {
    local launcher=()
    (($1 == 1)) || launcher=(mpiexec -n "$1")
    run "${launcher[@]}" solver "${@:2}"
    assert_status 0
}

# refused TEXT ARGUMENT...: a run that must fail, saying TEXT.
refused() {
    run solver "${@:2}"
    assert_status 1
    assert_has "$ERR" "$1"
}

# assert_same_bits PLOTFILE PLOTFILE: both were written with plot_nfiles=1.
assert_same_bits() {
    local differences
    differences=$(diff -r "$1" "$2" 2>&1) || fail "$1 and $2 differ: ${differences:0:500}"
}
