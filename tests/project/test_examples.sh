#!/usr/bin/env bash
# Every example in the README and the manual is run, on the test cluster, and must print what its
# page shows. examples.py has the rules. The case for guides/first-run.md is test_guides_first_run,
# and with SHOW=1 it prints the real output of each command.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

EXAMPLES=$ROOT/tests/project/examples.py

suite_setup() {
    cluster_start
    # For a page's hidden steps.
    export ROOT
    export -f wait_until cluster_{wait,queue_is_empty,is,state} use_recorded_run
}

suite_teardown() {
    cluster_stop
}

case_teardown() {
    cluster_cancel_all
}

# Findings depend on how evenly a program ran, so a page shows those of a run on an idle machine.
use_recorded_run() {
    rm -r "out/$1" "out/$1".*.prof && cp -R "$ROOT/tests/data/examples/$1" out
}

check_page() {
    cp -R "$ROOT/share/examples" examples && cd examples || return
    ln -s "$ROOT"/{configs,jobs} .
    python3 "$EXAMPLES" ${SHOW:+--show} "$ROOT/$1" || fail "the examples in $1 are not true"
}

CASES=(test_only_what_varies_between_runs_may_differ test_a_command_whose_output_is_cut_must_succeed)
while read -r page; do
    name=${page#share/doc/} name=${name%.md}
    CASES+=("test_${name//[^A-Za-z0-9]/_}")
    eval "${CASES[-1]}() { check_page $page; }"
done < <(cd "$ROOT" && grep -rl --include='*.md' '^```console' README.md share/doc | sort)

suite() {
    local name
    for name in "${CASES[@]}"; do
        suite_addTest "$name"
    done
}

# compare STATUS OPTIONS SHOWN REAL
compare() {
    printf '%s\n' "$4" >real
    printf '%s\n' "\`\`\`console $2" '$ cat real' "$3" '```' >page.md
    run python3 "$EXAMPLES" page.md
    assertEquals "'$3' against '$4': $OUT$ERR" "$1" "$STATUS"
}

test_only_what_varies_between_runs_may_differ() {
    compare 0 '' 'job 7 took 1.5 ms, 12% of 3 MiB' 'job 123456  took 2 s, 7.5% of 900 KiB'
    compare 0 '' $'a ... d\n...\nz' $'a b c d\n\nx\ny\nz'
    compare 0 '' 'a ... b ...' 'a b'
    compare 0 numbers-vary 'rank 1 made 5 calls' 'rank 1 made 1,200 calls'
    compare 0 any-order $'a\nb' $'b\na'
    compare 1 '' 'made 5 calls' 'made 6 calls'
    compare 1 '' $'a\nb' $'b\na'
    compare 1 '' a $'a\nb'
    compare 1 any-order a $'a\nb'
    compare 1 numbers-vary 'rank 1 at a.c:8' 'rank 2 at a.c:8'
    compare 1 numbers-vary 'rank 1 at a.c:8' 'rank 1 at a.c:9'
}

test_a_command_whose_output_is_cut_must_succeed() {
    printf '%s\n' '```console' '$ false' ... '```' >page.md
    run python3 "$EXAMPLES" page.md
    assert_status 1
    assert_has "$OUT" 'page.md:2: it exited with status 1'
}

run_tests "$@"
