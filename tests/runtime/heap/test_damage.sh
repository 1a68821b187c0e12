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

test_a_crash_after_mpi_overran_a_block_names_the_call() {
    local count
    for count in 1000 10000; do
        run profile-ranks -n 1 "$SUITE/damage" receive $count
        assert_blames 0 damage.c receives \
            "MPI_Recv wrote $((8 * count + 1600)) bytes into a block of $((8 * count)) bytes, $ALLOCATED"
    done
}

test_ucxs_hooks_on_memory_work_beside_ours() {
    local mode
    export OMPI_MCA_pml_ucx_tls=any OMPI_MCA_pml_ucx_devices=any UCX_TLS=sm,self
    ompi_info 2>/dev/null | grep -q 'pml: ucx' || skip 'this MPI has no UCX' || return 0
    for mode in bistro reloc; do
        OMPI_MCA_pml=ucx UCX_MEM_MMAP_HOOK_MODE=$mode guarded sound 30000
        assert_status 0
        assert_lacks "$OUT$ERR" 'UCX '
    done
}

test_many_blocks_leave_half_of_the_kernels_mappings() {
    guarded crowd
    assert_status 0
    assertTrue "$OUT mappings" "((${OUT:-0} > 1000 && ${OUT:-0} < $(</proc/sys/vm/max_map_count) / 2))"
    assert_matches "$ERR" 'saw no bad access; it guarded [0-9]+ of 20[0-9]{4} blocks'
}

run_tests "$@"
