# shellcheck shell=bash
# What every shell test starts from. A test file sources this first and calls run_tests last.
# Each test runs in an empty folder of its own; $SUITE lasts for the whole file.
# A file may define suite_setup, suite_teardown and case_teardown.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
BUILD=$ROOT/build
PATH=$ROOT/bin:$PATH
export PKG_CONFIG_PATH=$BUILD/lib/pkgconfig

# Open MPI as root, on few cores, starting fast, and talking over loopback only.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 OMPI_MCA_hwloc_base_binding_policy=none
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_oob_tcp_if_include=lo
export OMP_NUM_THREADS=1
unset "${!SLURM_@}" "${!RANKWISE_@}" DEBUGINFOD_URLS

call_if_defined() {
    if declare -F "$1" >/dev/null; then "$1"; fi
}

oneTimeSetUp() {
    SUITE=$SHUNIT_TMPDIR/suite
    # mpiruns side by side race to make and remove their common folder, unless it is there and stays.
    export TMPDIR=$SHUNIT_TMPDIR
    mkdir -p "$TMPDIR/ompi.${HOSTNAME%%.*}.$EUID/kept"
    mkdir "$SUITE" && cd "$SUITE" && call_if_defined suite_setup
}

oneTimeTearDown() {
    # shunit2 calls this a second time as it exits.
    [[ -d $SUITE && ! -e $SUITE/.ended ]] || return 0
    touch "$SUITE/.ended"
    call_if_defined suite_teardown
}

setUp() {
    cd "$(mktemp -d "$SHUNIT_TMPDIR/XXXXXX")" || exit
}

tearDown() {
    call_if_defined case_teardown
}

# run COMMAND...: sets STATUS, OUT and ERR. A command that hangs is ended after $RUN_LIMIT seconds.
run() {
    timeout -k 5 "${RUN_LIMIT:-120}" "$@" >"$SUITE/stdout" 2>"$SUITE/stderr"
    STATUS=$?
    OUT=$(<"$SUITE/stdout")
    ERR=$(<"$SUITE/stderr")
}

assert_status() {
    assertEquals "exit status; stdout: ${OUT:0:2000}; stderr: ${ERR:0:2000};" "$1" "$STATUS"
}

# assert_has TEXT PART, assert_lacks TEXT PART, assert_matches TEXT REGEX
assert_has() {
    [[ $1 == *"$2"* ]] || fail "no '$2' in: ${1:0:4000}"
}

assert_lacks() {
    [[ $1 != *"$2"* ]] || fail "unwanted '$2' in: ${1:0:4000}"
}

assert_matches() {
    [[ $1 =~ $2 ]] || fail "no match for '$2' in: ${1:0:4000}"
}

# assert_json TEXT FILTER: the jq FILTER gives true.
assert_json() {
    [[ $(jq "$2" <<<"$1" 2>&1) == true ]] || fail "not true: $2 in: ${1:0:4000}"
}

# skip REASON: count this case as skipped. It fails, for `CONDITION || skip REASON || return 0`.
skip() {
    echo "SKIP: $1"
    return 1
}

# wait_until SECONDS COMMAND...: poll until COMMAND succeeds.
wait_until() {
    local end=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < end)) || return 1
        sleep 0.05
    done
}

# Arguments name the tests to run; none means all.
run_tests() {
    local shunit2
    shunit2=${SHUNIT2:-$(command -v shunit2 || echo /usr/share/shunit2/shunit2)}
    # shellcheck disable=SC2034 # read by shunit2
    SHUNIT_COLOR=none SHUNIT_PARENT=$(realpath "$0")
    (($# == 0)) || set -- -- "$@"
    # shellcheck source=/dev/null
    source "$shunit2"
}
