#!/usr/bin/env bash
# Blocks that are overrun, or used after they were freed.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

suite_setup() {
    COMPILER=mpicc build damage damage.c -w
    ALLOCATED="allocated at damage.c:$(line_of damage.c allocates)"
    FREED="freed at damage.c:$(line_of damage.c frees)"
}

guarded() {
    run profile-ranks --guard-heap -n 1 "$SUITE/damage" "$@"
}

test_an_overrun_stops_on_its_line() {
    guarded overrun
    assert_blames 0 damage.c writes "heap overrun: a write just past the end of a block of 8000 bytes, $ALLOCATED"
}

test_an_overrun_within_the_alignment_is_found_later() {
    guarded overrun 3
    assert_blames 0 damage.c frees "heap overrun: an earlier write just past the end of a block of 24 bytes, $ALLOCATED"
    guarded kept 3
    assert_summary ".findings[] | select(.kind == \"heap_overrun\") | .where.line == $(line_of damage.c allocates)"
}

test_a_freed_block_cannot_be_read_or_freed() {
    guarded stale
    assert_blames 0 damage.c reads "use after free: a read at byte 24 of a block of 8000 bytes, $ALLOCATED, $FREED"
    guarded twice
    assert_blames 0 damage.c again "double free of a block of 8000 bytes, $ALLOCATED, $FREED"
}

test_many_blocks_leave_half_of_the_kernels_mappings() {
    guarded crowd
    assert_status 0
    assertTrue "$OUT mappings" "((${OUT:-0} > 1000 && ${OUT:-0} < $(</proc/sys/vm/max_map_count) / 2))"
    assert_matches "$ERR" 'saw no bad access; it guarded [0-9]+ of 20[0-9]{4} blocks'
}

run_tests "$@"
