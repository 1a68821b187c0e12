#!/usr/bin/env bash
# debug-ranks on its own: control files and the other tools.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_it_starts_enough_ranks_for_the_chosen_ones() {
    run debug-ranks --ranks 0,1 solver amrex.verbose=0 plot_int=-1
    assert_status 0
    assert_has "$(<out/latest/0.gdb.log)" "exited normally"
    assert_has "$(<out/latest/1.gdb.log)" "exited normally"
    assert_ranks 'length == 2 and all(.complete)'
}

test_a_dbx_file_runs_as_it_is_and_all_ranks_get_its_arguments() {
    printf '\xef\xbb\xbf' >control
    printf '%s\r\n' "catch FPE" "catch SIGSEGV" "catch SIGBUS" "" "run crash 1" where dump quit \
        >>control
    run debug-ranks --ranks 1 -x control act
    assert_status 139
    local own
    own=$(sed '1,/End of the report/d' out/latest/1.gdb.log)
    assert_matches "$own" "#0 .*store .*#2 .*main .*value = 21.*doubled = 42"
    assert_json "$(<out/latest/summary.json)" '.ranks_at_fault == [1] and .where.function == "store"'
}

test_dbx_breakpoints_work_and_an_error_drops_nothing() {
    local line
    line=$(line_of 'planted crash')
    printf '%s\n' "stop in store" "stop at \"act.c\":${line#*:} if value == 3" run \
        "print no_such_thing" "print value, counter" up "print step + 40" down cont cont cont \
        "print doubled" quit >control
    run debug-ranks --no-collect --ranks 0 -x control act count
    assert_status 0
    assert_has "$OUT" "rank 0 done"
    assertEquals "1 0 41 6" "$(sed -n 's/^\$[0-9]* = //p' out/latest/0.gdb.log | paste -sd ' ')"
}

test_a_crash_after_a_breakpoint_is_reported_in_full() {
    printf '%s\n' "break main" run >control
    run debug-ranks --ranks 1 -x control act crash 1
    assert_status 139
    assert_has "$ERR" "SIGSEGV writing address 0x0 (rank 1"
    assert_has "$ERR" "doubled = 42"
}

test_our_control_files_do_what_they_say() {
    run debug-ranks --no-collect --ranks 0 -x breakpoint solver nsteps=3 plot_int=-1
    assert_status 0
    assert_has "$(<out/latest/0.gdb.log)" "Breakpoint 1, field_advance"
    run debug-ranks --no-collect --ranks 0 -x watchpoint solver nsteps=3 plot_int=-1
    assert_status 0
    assert_has "$(<out/latest/0.gdb.log)" "New value = 3"
    run debug-ranks --no-collect --ranks 0 --trap-fpe -x fpe act divide 0 0
    assert_status 136
    assert_has "$(<out/latest/0.gdb.log)" "divide (top=1, bottom=0)"
}

test_a_rank_that_gdb_kills_is_not_at_fault() {
    printf '%s\n' "break store" run kill >control
    run debug-ranks --no-collect --ranks 0 -n 2 -x control act count
    assert_status 137
    assert_ranks '[.[].stop] == ["debugger", "other rank"]'
}

test_a_bad_control_file_is_refused_with_its_line() {
    local text message
    while IFS='|' read -r text message; do
        printf '# comment\nrun\n%b\n' "$text" >control
        run debug-ranks --ranks 0 -x control act
        assert_status 2
        assert_has "$ERR" "control:3: $message"
    done <<'END'
wheer|unknown command 'wheer'; did you mean 'where'
catch FEP|'FEP' is not a signal
stop near main|write 'stop in FUNCTION'
run|a rank can be started only once
while 1\nnext|this block has no 'end'
END
    run debug-ranks --ranks 2 -n 2 act
    assert_status 2
    assertFalse "[ -e out ]"
}

test_dbx_gets_the_file_untouched() {
    printf '#!/bin/sh\necho "$*"; cat\n' >dbx
    printf 'when at 3 { print i; }\r\nrun\n' >control
    chmod +x dbx
    run debug-ranks --no-collect --ranks 0 --debugger ./dbx -x control true
    assertEquals "$(echo true && cat control)" "$(<out/latest/0.dbx.log)"
}

test_a_rank_still_runs_if_its_debugger_cannot_start_it() {
    run debug-ranks --no-collect --ranks 1 --debugger false act
    assert_status 0
    assert_has "$OUT" "rank 1 done"
    assert_has "$ERR" "runs without it"
}

test_the_environment_and_signals_are_as_without_gdb() {
    # Only the low signals: glibc keeps 32 and 33 for itself, and a parallel make passes them on ignored.
    # shellcheck disable=SC2016 # expanded by the program
    local script='echo "$SHELL ${LINES-none} $PYTHONHOME"; grep Sig[BI] /proc/self/status | cut -c1-7,18-'
    export PYTHONHOME=/nowhere
    assertEquals "$(SHELL=/bin/odd dash -c "$script")" \
        "$(SHELL=/bin/odd debug-ranks --no-collect --ranks 0 dash -c "$script")"
    unset PYTHONHOME
}

test_memcheck_finds_the_overrun_and_nothing_else() {
    RUN_LIMIT=400 run debug-ranks --ranks 1 --tool memcheck act overrun 1
    assert_has "$(<out/latest/1.memcheck.log)" "ERROR SUMMARY: 1 errors"
    assert_lacks "$ERR" hwloc
    assert_has "$ERR" "$(line_of 'planted overrun')"
    assert_json "$(<out/latest/summary.json)" '.ranks_at_fault == [1]'
}

test_callgrind_can_be_limited_to_one_zone() {
    cat >zones.c <<'END'
#include <rankwise.h>
static volatile int sink;
void before(void) { for (int i = 0; i < 9999; i++) sink++; }
void within(void) { for (int i = 0; i < 9999; i++) sink++; }
int main(void) { for (int i = 0; i < 2; i++) { before(); RANKWISE_ZONE("core"); within(); } }
END
    # shellcheck disable=SC2046 # a list of options
    cc -g zones.c $(pkg-config --cflags --libs rankwise) -o zones
    run debug-ranks --no-collect --ranks 0 --tool callgrind --only core ./zones
    assert_status 0
    run callgrind_annotate --auto=no out/latest/callgrind.out.0
    assert_matches "$OUT" "\(9[0-9.]*%\) +zones.c:within"
    assert_lacks "$OUT" before
}

panes_show() {
    local pane
    for pane in $1; do
        [[ $(tmux -S "$SOCKET" capture-pane -p -t "ranks:gdb.$pane") == *"$2"* ]] || return
    done
}

test_interactive_panes_take_typing_to_all_or_to_one() {
    start debug-ranks --no-collect --ranks 0,1 --interactive act return 1 3
    wait_until 60 grep -q "tmux -S" log
    SOCKET=$(sed -n 's/.*tmux -S \(.*\) attach/\1/p' log)
    local keys=(tmux -S "$SOCKET" send-keys -t ranks:gdb.0)
    wait_until 120 panes_show "0 1" "Temporary breakpoint 1, main" || fail "no gdb: $(<log)"
    "${keys[@]}" 'print 700 + argc' Enter
    wait_until 60 panes_show "0 1" "= 704" || fail "not typed to all"
    tmux -S "$SOCKET" setw -t ranks:gdb synchronize-panes off
    "${keys[@]}" 'print 800 + argc' Enter
    wait_until 60 panes_show 0 "= 804" || fail "not typed to one"
    panes_show 1 "= 804" && fail "typed to both"
    tmux -S "$SOCKET" setw -t ranks:gdb synchronize-panes on
    "${keys[@]}" continue Enter
    wait_until 120 panes_show "0 1" "exited" || fail "they did not finish"
    "${keys[@]}" quit Enter
    finish
    assert_status 3
    assertFalse "[ -e '$SOCKET' ]"
    assert_nothing_left
}

run_tests "$@"
