# shellcheck shell=bash
# What the tests of profile-ranks and debug-ranks share.
# shellcheck source=../support/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../support/common.sh"
PATH=$BUILD/tests/launch:$PATH
# mpirun would sleep for two seconds after each failure. This also makes its SIGKILL come at once.
export OMPI_MCA_odls_base_sigkill_timeout=0

# start COMMAND...: run it in the background, with its output in the file `log`. Sets JOB.
start() {
    # Job control keeps SIGINT from being ignored there.
    set -m
    : >log
    "$@" >log 2>&1 </dev/null &
    JOB=$!
    set +m
}

is_gone() {
    [[ ! -e /proc/$1 || $(cut -d ' ' -f 3 "/proc/$1/stat" 2>/dev/null) == Z ]]
}

# finish: wait for JOB, as `run` does.
finish() {
    wait_until 120 is_gone "$JOB" || kill -KILL "$JOB"
    wait "$JOB" 2>/dev/null
    STATUS=$? OUT=$(<log) ERR='' JOB=
}

case_teardown() {
    [[ -z ${JOB-} ]] || { kill "$JOB" && finish; }
}

# await_ranks COUNT: until that many ranks of `act` have started MPI.
await_ranks() {
    local rank
    for ((rank = 0; rank < $1; rank++)); do
        wait_until 120 test -e "ready.$rank" || fail "rank $rank did not start: $(<log)"
    done
}

# holds WHAT FILTER: the jq FILTER is true of the newest run's `ranks` or `beats`.
holds() {
    [[ $(peek "$1" out/latest 2>/dev/null | jq "$2") == true ]]
}

assert_ranks() {
    assert_json "$(peek ranks out/latest 2>&1)" "$1"
}

# Every process of a job has the test's folder as its working directory.
leftovers() {
    local pid
    for pid in $(cd / && find /proc/[0-9]*/cwd -maxdepth 0 -lname "$OLDPWD" 2>/dev/null | cut -d / -f 3); do
        grep -shvx -e bash -e cut -e sleep "/proc/$pid/comm"
    done
}

nothing_is_left() {
    [[ -z $(leftovers) ]]
}

assert_nothing_left() {
    wait_until 20 nothing_is_left || fail "left running: $(leftovers)"
}

# family_of PID: it and all that descend from it.
family_of() {
    local child
    echo "$1"
    for child in $(ps -o pid= --ppid "$1"); do family_of "$child"; done
}

# line_of TEXT: where it is in act.c, as gdb and Valgrind print it.
line_of() {
    echo "act.c:$(grep -n -F "$1" "$ROOT/tests/launch/programs/act.c" | cut -d : -f 1)"
}

# add_tests_from FILE: for shunit2's `suite`.
add_tests_from() {
    local name
    while read -r name; do
        suite_addTest "$name"
    done < <(sed -n 's/^\(test_[a-z_0-9]*\)() {$/\1/p' "$1")
}
