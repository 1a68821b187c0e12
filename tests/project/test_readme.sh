#!/usr/bin/env bash
# The README's commands, read from it and run as written, in a stand-in for a built checkout.
# shellcheck source=../support/common.sh
source "$(dirname "$0")/../support/common.sh"
# shellcheck source=../support/cluster.sh
source "$ROOT/tests/support/cluster.sh"

suite_setup() {
    cluster_start
}

suite_teardown() {
    cluster_stop
}

link_checkout() {
    ln -s "$ROOT"/{bin,build,jobs,configs,solver,lib,share,tests,Makefile} .
    PATH=${PATH//"$ROOT/bin:"/}
}

test_the_demo_prints_a_profile() {
    link_checkout
    assert_has "$(<"$ROOT/README.md")" 'make setup demo'
    run make -o all demo
    assert_status 0
    assert_matches "$OUT$ERR" 'Excl\. Avg.*Wall time'
}

test_the_three_headline_commands() {
    link_checkout
    local commands
    mapfile -t commands < <(sed -n '/^    export PATH/,/^$/s/^    //p' "$ROOT/README.md")
    assertEquals 4 "${#commands[@]}"
    run bash -c "${commands[0]}; ${commands[1]}"
    assert_status 0
    cluster_wait
    assertEquals COMPLETED "$(cluster_state "${OUT##* }")"
    assertTrue 'plotfiles under out/' '[ -f out/latest/plt00600/Header ]'
    run bash -c "${commands[0]}; ${commands[2]}"
    assert_status 0
    assert_matches "$OUT" '4 ranks.*NCalls +Excl\. Min.*NCalls +Incl\. Min'
    run bash -c "${commands[0]}; ${commands[3]}"
    assert_status 0
    assertEquals '0.gdb.log 1.gdb.log' "$(cd out/latest && echo ./*.gdb.log | sed 's|\./||g')"
}

run_tests "$@"
