# shellcheck shell=bash
# A job is the same with and without Rankwise. These cases hold under any launcher: LAUNCHER is the
# array that starts ranks, given -n, and OBSERVE is programs/observe.c built for its MPI.

# Those that we add, and those in which one launch differs from the next.
OUR_VARIABLES='RANKWISE_|LD_PRELOAD=|ASAN_OPTIONS='
VOLATILE_VARIABLES='_=|PWD=|OLDPWD=|SHLVL=|WAY=|S(LURM|RUN)|OMPI_|ORTE_|PRTE_|PMIX?_|HYD|I_MPI_|HFI_|IPATH_|MPIR_|ZES_'

# set_command WAY: COMMAND starts two ranks with no Rankwise, with it after the launcher, or by it.
set_command() {
    case $1 in
    plain) COMMAND=("${LAUNCHER[@]}" -n 2) ;;
    after) COMMAND=("${LAUNCHER[@]}" -n 2 profile-ranks) ;;
    driver) COMMAND=(profile-ranks --launcher "${LAUNCHER[*]}" -n 2) ;;
    esac
}

# What a scenario left in this folder, in a form that two runs must agree on.
describe_run() {
    local file
    for file in status stdout signals.* state.*; do
        echo "== $file"
        case $file in
        state.*) grep -vE "^variable ($OUR_VARIABLES|$VOLATILE_VARIABLES)" "$file" | sort ;;
        stdout) od -An -tx1 "$file" ;;
        *) cat "$file" ;;
        esac
    done 2>&1
}

# assert_unchanged SCENARIO [WAY]...: the function SCENARIO runs COMMAND, and leaves its `status`
# and `stdout`. Each way runs in a folder of its own.
assert_unchanged() {
    local scenario=$1 way ways=("${@:2}")
    ((${#ways[@]})) || ways=(after driver)
    for way in plain "${ways[@]}"; do
        mkdir "$way" && cd "$way" || return
        set_command "$way"
        WAY=$way "$scenario"
        describe_run >../"$way.txt"
        cd .. || return
        assertEquals "$way: $(cat "$way/stderr" 2>&1)" '' "$(diff plain.txt "$way.txt")"
        [[ $way == plain ]] || assertEquals "$way: runs" 1 "$(find "$way/out" -name .live | wc -l)"
    done
}

run_command() {
    timeout -k 5 120 "${COMMAND[@]}" "$@" >stdout 2>stderr
    echo $? >status
}

start_command() {
    set -m
    "${COMMAND[@]}" "$@" >stdout 2>stderr </dev/null &
    JOB=$!
    set +m
    wait_until 120 test -e ready.0 -a -e ready.1 || fail "the ranks did not start: $(<stderr)"
}

finish_command() {
    touch go
    wait_until 120 is_gone "$JOB" || kill -KILL "$JOB"
    wait "$JOB"
    echo $? >status
    JOB=
}

# A second copy of a signal would come within 0.1 s of the first.
await_signals() {
    wait_until 60 test -s signals.0 -a -s signals.1 || fail "$WAY: no signal came"
    sleep 0.3
}

with_unusual_settings() (
    umask 027
    ulimit -Sc 100 -Sn 500
    trap '' HUP
    READ_INPUT=1 ODD=$'a b\t"c' run_command "$OBSERVE" 0 '' 'a b' -n 3 --help = < <(printf "typed.")
)

test_output_input_arguments_environment_and_limits_are_unchanged() {
    assert_unchanged with_unusual_settings
    assert_has "$(<plain.txt)" 'argument <--help>'
    assert_has "$(<plain.txt)" 'one of 2'
    assertEquals 262 "$(wc -c <after/stdout)"
    assert_has "$(<after/stderr)" 'all 2 ranks finished normally'
    assert_has "$(<driver/stderr)" 'all 2 ranks finished normally'
}

ending_with_a_status() {
    run_command "$OBSERVE" 3 </dev/null
    : >stdout # Some launchers complain there, with process ids.
}

test_the_exit_status_is_unchanged() {
    assert_unchanged ending_with_a_status
    assertEquals 3 "$(<plain/status)"
}

in_two_parts() {
    local wrapper=("${COMMAND[@]:${#LAUNCHER[@]}+2}")
    ln -s "$OBSERVE" other
    COMMAND=("${LAUNCHER[@]}")
    run_command -n 1 "${wrapper[@]}" "$OBSERVE" 0 first : -n 1 "${wrapper[@]}" ./other 0 second </dev/null
}

test_a_launch_of_two_programs_is_unchanged_and_is_one_run() {
    local LAUNCHER=("${LAUNCHER[@]/--nodes=2/--nodes=1}")
    assert_unchanged in_two_parts after
    assert_has "$(<plain/state.1)" 'argument <second>'
    assert_json "$(merge-profiles --format json after/out)" '.ranks == 2 and .complete'
}

warned() {
    start_command "$OBSERVE" 0 wait
    kill -USR1 "$JOB"
    await_signals
    finish_command
}

test_a_warning_signal_reaches_each_rank_once() {
    assert_unchanged warned
    assertEquals USR1 "$(<plain/signals.1)"
}

test_a_colon_is_an_argument_like_any_other() {
    set_command driver
    run_command "$OBSERVE" 0 : touch made --mca x y </dev/null
    assertEquals '<0> <:> <touch> <made> <--mca> <x> <y>' "$(sed -n 's/^argument //p' state.1 | paste -sd ' ')"
    assertFalse '[ -e made ]'
}
