#!/usr/bin/env bash
# A rank's last output is kept as it was printed, and the program prints what it would have.
source "$(dirname "$0")/../../support/common.sh"

suite_setup() {
    local source=$ROOT/tests/runtime/output/programs/chatter.c
    cc -w -U_FORTIFY_SOURCE -fno-builtin "$source" -o plain && cc -w -O2 -D_FORTIFY_SOURCE=2 "$source" -o fortified
}

# record PROGRAM ARG...: leaves what it prints alone, with us, and what we kept.
record() {
    "$SUITE/$1" "${@:2}" 2>&1 | cat >alone
    profile-ranks --launcher none --no-collect "$SUITE/$1" "${@:2}" 2>&1 | cat >recorded
    collect-job --format json out/latest | jq -j '.last_output.text // ""' >kept
    assertEquals "$*" '' "$(diff alone <(head -c "$(wc -c <alone)" recorded))"
}

test_every_way_of_printing_is_kept_under_every_buffering() {
    local program buffering
    for program in plain fortified; do
        for buffering in full line none; do
            record "$program" 3 "$buffering"
            assertEquals "$program $buffering" '' "$(diff alone kept)"
        done
    done
}

test_of_a_flood_the_last_whole_lines_are_kept() {
    local buffering
    for buffering in full line; do
        record plain 5000 "$buffering"
        assertEquals "$buffering" '' "$(tail -n "$(wc -l <kept)" alone | diff - kept)"
        assertTrue "$(wc -c <kept) bytes" "(($(wc -c <kept) > 16000 && $(wc -c <kept) <= 16384))"
    done
}

test_a_write_that_is_discarded_is_not_read() {
    profile-ranks --launcher none --no-collect "$SUITE/plain" >/dev/null 2>&1
    assertEquals 3 $?
}

test_it_can_be_switched_off_and_does_not_need_the_io_recorder() {
    RANKWISE_OFF=output record plain
    assertEquals '' "$(<kept)"
    RANKWISE_OFF=io record plain
    assertEquals '' "$(diff alone kept)"
}

test_exceptions_pass_through_unchanged() {
    printf '%s\n' '#include <cstdio>' '#include <stdexcept>' \
        'struct Lazy : std::exception { const char *what() const noexcept { puts("asked"); return ""; } };' \
        'int main() { int n = 0; for (int i = 0; i < 1000; i++) try { if (i % 2) throw Lazy(); throw i; }' \
        'catch (int) { n++; } catch (Lazy &) { n += 2; } printf("%d\n", n); }' >throws.cpp
    c++ throws.cpp -o throws
    run profile-ranks --launcher none ./throws
    assertEquals 1500 "$OUT"
    assert_status 0
}

run_tests "$@"
