#!/usr/bin/env bash
# The solver's answers, against AMReX, exact solutions and itself.
# shellcheck source=common.sh
source "$(dirname "$0")/common.sh"

test_matches_the_amrex_tutorial() {
    solve 2 "$DATA/inputs"
    assert_has "$OUT" "Advanced step 1000"
    assertEquals 11 "$(find . -maxdepth 1 -name 'plt*' | wc -l)"
    assertEquals "$(<"$DATA/plt01000/Header")" "$(<plt01000/Header)"
    assertEquals "$(head -n 23 "$DATA/plt01000/Level_0/Cell_H")" "$(head -n 23 plt01000/Level_0/Cell_H)"
    run compare-plotfiles --abs-tol 1e-12 "$DATA/plt01000" plt01000
    assert_status 0
}

test_converges_at_second_order_for_each_kind_of_face() {
    local dim faces problem folders=()
    for dim in 2 3; do
        for faces in periodic-periodic fixed-fixed insulated-insulated fixed-insulated insulated-fixed; do
            problem=("dim=$dim" prob_hi='1 2 1.5' diffusivity=0.5 init=mode init_base=2
                "bc_lo=${faces%-*}" "bc_hi=${faces#*-}")
            [[ $faces != fixed-* ]] || problem+=(bc_lo_value=2)
            [[ $faces != *-fixed ]] || problem+=(bc_hi_value=2)
            solve 1 "${problem[@]}" n_cell='20 24 16' dt=1e-3 nsteps=20 plot_int=20 "plot_file=$dim/$faces/coarse"
            solve 1 "${problem[@]}" n_cell='40 48 32' dt=2.5e-4 nsteps=80 plot_int=80 "plot_file=$dim/$faces/fine"
            folders+=("$dim/$faces")
        done
    done
    run /usr/bin/python3 "$ROOT/tests/solver/programs/analytic.py" "${folders[@]}"
    assertEquals "$ERR" "$(printf '%s 2.0\n' "${folders[@]}")" "$OUT"
}

# same_everywhere 'RANKS THREADS KEY=VALUE,...' PROBLEM...: each way to run gives one rank's bits.
same_everywhere() {
    local way ways ranks threads key
    local problem=("${@:2}" init=random nsteps=37 plot_int=37 plot_nfiles=1 max_grid_size=24)
    solve 1 "${problem[@]}" plot_file=one
    IFS=, read -ra ways <<<"$1"
    for way in "${ways[@]}"; do
        read -r ranks threads key <<<"$way"
        OMP_NUM_THREADS=$threads solve "$ranks" "${problem[@]}" "$key" "plot_file=$way/plt"
        assert_same_bits one00037 "$way/plt00037"
    done
}

test_ranks_and_threads_give_the_same_bits_in_3d() {
    same_everywhere '2 1 overlap=0,2 3 overlap=1,1 8 overlap=0,6 2 overlap=1,8 1 overlap=0' \
        n_cell='70 45 51'
}

test_ranks_and_threads_give_the_same_bits_between_walls() {
    same_everywhere '3 2 overlap=1,4 4 overlap=0' n_cell='41 60 53' \
        bc_lo='fixed insulated fixed' bc_hi='insulated fixed fixed' bc_lo_value='1 0 -2'
}

test_long_rows_give_the_same_bits() {
    same_everywhere '2 2 overlap=0' n_cell='1500 9 12'
    same_everywhere '3 1 overlap=1,4 2 overlap=0' n_cell='2100 1900'
}

# A thin grid lies turned in memory, which its files must not show.
test_thin_grids_give_the_same_bits_from_any_start() {
    local cells problem
    for cells in '700 150 3' '3 90 400' '3000 5 4' '3 5000'; do
        problem=("n_cell=$cells" bc_lo='periodic fixed periodic' bc_hi='periodic insulated periodic')
        same_everywhere '3 2 chk_int=20' "${problem[@]}"
        problem+=(nsteps=37 plot_int=37 plot_nfiles=1 max_grid_size=24)
        solve 2 "${problem[@]}" restart=chk00020.h5 plot_file=restarted
        assert_same_bits one00037 restarted00037
        solve 1 "${problem[@]}" init_file=one00000 plot_file=read
        assert_same_bits one00037 read00037
    done
}

test_more_ranks_than_cells() {
    same_everywhere '5 2 overlap=1' n_cell='2 1 2'
    assert_has "$OUT" idle
}

test_every_kernel_gives_the_same_bits() {
    local kernel choices=
    run solver kernel=none-such
    for kernel in avx512 avx2 neon portable; do
        [[ $ERR != *$kernel* ]] || choices+="1 1 kernel=$kernel,"
    done
    assertNotNull "$choices"
    same_everywhere "$choices" n_cell='35 21 18'
}

# Between outputs that are far apart, AVX2 lays the rows out otherwise.
test_long_runs_give_the_bits_of_short_ones() {
    local problem=(n_cell='36 40 44' nsteps=120 plot_nfiles=1 bc_lo='fixed periodic periodic'
        bc_hi='insulated periodic periodic' bc_lo_value='1 0 0')
    solve 1 "${problem[@]}" plot_int=10 plot_file=short
    solve 4 "${problem[@]}" plot_int=60 chk_int=60 overlap=1 plot_file=long
    assert_same_bits short00060 long00060
    assert_same_bits short00120 long00120
    solve 2 "${problem[@]}" plot_int=120 restart=chk00060.h5 plot_file=restarted
    assert_same_bits short00120 restarted00120
}

test_two_nodes_overlap_by_themselves() {
    local problem=(n_cell=40 nsteps=25 plot_int=25 plot_nfiles=1 amrex.verbose=2)
    solve 1 "${problem[@]}" plot_file=one
    # shellcheck source=../support/cluster.sh
    source "$ROOT/tests/support/cluster.sh"
    # shellcheck disable=SC2119 # no extra settings
    cluster_start
    run srun --mpi=pmix -N 2 -n 2 solver "${problem[@]}"
    cluster_stop
    assert_status 0
    assert_has "$OUT" overlapped
    assert_same_bits one00025 plt00025
}

run_tests "$@"
