# shellcheck shell=bash
# What the tests of merge-profiles share.

# shellcheck source=../../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/common.sh"
# shellcheck source=../../support/recordings.sh
source "$ROOT/tests/support/recordings.sh"
PROGRAMS=$ROOT/tests/analysis/profile/programs

# build_program SOURCE OUTPUT
build_program() {
    # shellcheck disable=SC2046 # a list of flags
    "${MPICC:-mpicc}" -g -O2 "$1" -o "$2" $(pkg-config --cflags --libs rankwise)
}

# record OUT ARGUMENT...: profile-ranks into the folder OUT, with its own output in OUT.log.
record() {
    timeout -k 5 120 profile-ranks --out "$1" "${@:2}" >"$1.log" 2>&1
}

# line_of PROGRAM COMMENT: the number of the line that carries it.
line_of() {
    grep -n -F "/* $2 */" "$PROGRAMS/$1" | cut -d: -f1
}
