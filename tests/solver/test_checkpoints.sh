#!/usr/bin/env bash
# Checkpoints, and what signals, kills and full disks do to the solver's files.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

PLOTS=(plot_nfiles=1 max_grid_size=16)

test_restarts_with_the_same_bits_on_other_ranks() {
    local cells
    for cells in '150 20 22' '30 41'; do
        solve 4 "${PLOTS[@]}" "n_cell=$cells" init=random diffusivity=3 bc_lo=fixed bc_hi=insulated \
            bc_lo_value=5 nsteps=30 plot_int=30 chk_int=13
        solve 3 "${PLOTS[@]}" restart=chk00013.h5 nsteps=30 plot_int=30 plot_file=again
        assert_lacks "$OUT" $'Advanced step 13\n'
        assert_same_bits plt00030 again00030
    done
    assertTrue "the first checkpoint is kept" '[ -s chk00013.h5.old.1 ]'
}

test_restarts_from_a_version_1_checkpoint() {
    solve 1 "$DATA/checkpoint_v1.inputs" nsteps=12 plot_int=12
    solve 1 "restart=$DATA/checkpoint_v1.h5" nsteps=12 plot_int=12 plot_file=again
    assert_same_bits plt00012 again00012
}

test_h5py_reads_a_checkpoint() {
    solve 2 n_cell='6 5 4' init=box init_center='0.1 0.1 0.9' nsteps=1 chk_int=1 dt=1e-9
    run /usr/bin/python3 -c 'import h5py
file = h5py.File("chk00001.h5")
print(file.attrs["step"], file["phi"].shape, round(file["phi"][3, 0, 0]), round(file["phi"][:].sum()))'
    assertEquals "$ERR" "1 (4, 5, 6) 1 1" "$OUT"
}

test_latest_is_the_highest_step_or_a_fresh_start() {
    solve 1 n_cell=4 restart=latest nsteps=100000 chk_int=50000 chk_file=saved/state amrex.v=0
    touch saved/state200000.h5.old.1 saved/other200000.h5
    solve 1 n_cell=4 restart=latest nsteps=100001 chk_file=saved/state
    assert_has "$OUT" "Starting from saved/state100000.h5"
}

test_a_damaged_checkpoint_is_refused() {
    solve 1 n_cell=16 chk_int=10
    head -c 20000 chk00010.h5 >cut.h5
    refused cut.h5 restart=cut.h5
    refused inputs "restart=$DATA/inputs"
    printf x | dd of=chk00010.h5 bs=1 seek=20000 conv=notrunc status=none
    refused "chk00010.h5: damaged" restart=chk00010.h5
}

# signalled RANKS SIGNAL KEY=VALUE...: signal the last rank of an endless run. Sets STATUS.
signalled() {
    # shellcheck disable=SC2016 # for each rank's shell
    timeout -k 5 100 mpiexec -n "$1" sh -c 'echo $$ >"pid$OMPI_COMM_WORLD_RANK"; exec "$@"' sh \
        solver n_cell=24 dt=1e-9 nsteps=1e12 "${@:3}" >log 2>&1 &
    wait_until 60 grep -qs Advanced log
    kill "-$2" "$(<"pid$(($1 - 1))")"
    wait $!
    STATUS=$?
}

test_a_signal_to_one_rank_stops_all_with_a_checkpoint() {
    signalled 2 USR1
    assert_status 75
    local last
    last=$(($(sed -n 's/^Stopped at step \([0-9]*\),.*/\1/p' log) + 5))
    solve 1 "${PLOTS[@]}" restart=latest nsteps=$last plot_int=$last plot_file=resumed/plt
    assert_has "$OUT" ": 5 steps in"
    solve 1 "${PLOTS[@]}" n_cell=24 dt=1e-9 nsteps=$last plot_int=$last plot_file=unbroken/plt amrex.v=0
    assert_same_bits resumed/plt* "unbroken/$(ls resumed)"
}

test_the_signal_can_be_chosen() {
    signalled 1 TERM chk_signal='TERM XCPU'
    assert_status 75
    assertTrue 'compgen -G "chk*.h5" >/dev/null'
}

# The kernel kills a process in the write that would pass its limit on the size of files.
test_a_kill_in_mid_write_harms_nothing() {
    local problem=(n_cell=100 nsteps=1) output
    solve 1 "${problem[@]}" plot_int=1 chk_int=1
    mkdir before && cp -r plt* chk* before
    for output in plot_int=1 chk_int=1; do
        PMIX_MCA_gds=hash OMPI_MCA_btl=self run prlimit --fsize=6000000 --core=0 solver "${problem[@]}" init=random $output 2>/dev/null
        assert_status $((128 + $(kill -l XFSZ)))
    done
    assertEquals "both were begun" 2 "$(find . -maxdepth 1 -name '.*.part' | wc -l)"
    assertEquals "$(ls before)" "$(ls -d chk* plt*)"
    assert_same_bits before/plt00000 plt00000
    assert_same_bits before/chk00001.h5 chk00001.h5

    touch .other00001.1-2.part .pltz00000.notes
    find . -exec touch -d '2 hours ago' {} +
    touch .plt*.part/Level_0/Cell_D_00000
    solve 1 nsteps=0
    assert_matches "$(echo .[a-z]*)" '^.other00001.1-2.part .plt00000.[^ ]*.part .pltz00000.notes$'
    touch -d '2 hours ago' .plt*.part/Level_0/*
    solve 1 nsteps=0
    assertEquals ".other00001.1-2.part .pltz00000.notes" "$(echo .[a-z]*)"
}

test_a_full_disk_leaves_only_whole_files() {
    local kind
    mkdir disk
    for kind in plot chk; do
        run unshare --map-root-user --mount sh -c "mount -t tmpfs -o size=400k none disk
            mpiexec -n 2 solver n_cell=32 ${kind}_int=1 ${kind}_file=disk/x >/dev/null
            echo \$? \$(ls -A disk); cp -r disk $kind"
        assert_has "$ERR" "No space left on device"
        assert_matches "$OUT" '^1 x0000(0|1.h5)$'
    done
    solve 1 restart=chk/x00001.h5
    solve 1 restart=plot/x00000
}

run_tests "$@"
