# shellcheck shell=bash
# What the tests of crashes and of samples share.

# shellcheck source=../../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../../support/common.sh"
PROGRAMS=$ROOT/tests/runtime/crash/programs
RUNTIME=$BUILD/lib/librankwise.so
# shellcheck disable=SC2034 # for the test files
MPI_RUNTIME=$BUILD/lib/librankwise-mpi.so
ulimit -c 0
ulimit -S -s 8192

# build OUTPUT SOURCE [FLAG]...: into $SUITE, from $PROGRAMS.
build() {
    local output=$1 source=$2
    shift 2
    "${COMPILER:-cc}" -g -D_GNU_SOURCE -o "$SUITE/$output" "$PROGRAMS/$source" -pthread "$@" -ldl
}

# The program records as it would under a supervisor, but saves for itself. The inner shell keeps
# bash from announcing the signal.
# shellcheck disable=SC2016
RECORDED=(bash -c 'RANKWISE_RANK_PID=$$ LD_PRELOAD=$0 exec "$@"')

# recorded PROGRAM [ARG]...: `run` it under the runtime, or under what $PRELOAD lists.
recorded() {
    rm -rf out
    run "${RECORDED[@]}" "${PRELOAD:-$RUNTIME}" "$@" 2>/dev/null
    TRACE=$(cat out/latest/Backtrace.* 2>/dev/null)
}

# The frames of $TRACE as addr2line sees them, one a line: "FUNCTION at FILE:LINE".
frames() {
    local frame
    while read -r frame; do
        frame=${frame#* }
        if [[ $frame == /*+0x* && $frame != /usr/lib/* ]]; then
            addr2line -Cfspe "${frame%+*}" "${frame##*+}" | sed 's/ (discriminator.*//'
        fi
    done < <(grep '^#' <<<"$TRACE" | head -n 20)
}

# place SOURCE MARK: "SOURCE:LINE" of the line with that comment.
place() {
    echo "$1:$(grep -nF "/* $2 */" "$PROGRAMS/$1" | cut -d: -f1)"
}

# assert_fails_at SOURCE MARK: that is the innermost frame outside the system's libraries.
assert_fails_at() {
    local first
    first=$(frames | head -n 1)
    assertEquals "$TRACE" "$(place "$1" "$2")" "${first##* at }"
}

assert_whole() {
    assert_lacks "$TRACE" $'\ncut: '
    assert_matches "$TRACE" $'\nend$'
}

# The saved samples and stacks, as JSON.
dump() {
    "$BUILD/tests/runtime/sampler/dump_samples" out
}
