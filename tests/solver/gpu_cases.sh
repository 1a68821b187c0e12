# shellcheck shell=bash
# The cases that a solver with device=gpu must pass, on a GPU or emulated. GPU_SOLVER names it.

# on_gpu RANKS ARGUMENT...
on_gpu() {
    run mpiexec -n "$1" "$GPU_SOLVER" device=gpu "${@:2}"
}

# same_as_cpu 'RANKS...' PROBLEM...
same_as_cpu() {
    local ranks problem=(init=random nsteps=11 plot_int=11 plot_nfiles=1 "${@:2}")
    rm -rf cpu* gpu*
    solve 1 "${problem[@]}" plot_file=cpu
    for ranks in $1; do
        on_gpu "$ranks" "${problem[@]}" "plot_file=gpu$ranks/plt"
        assert_status 0
        assert_same_bits cpu00011 "gpu$ranks/plt00011"
    done
}

test_gpu_gives_the_cpus_bits_on_a_periodic_grid() {
    same_as_cpu '1 4' n_cell='61 67 13' prob_hi='1 2 0.7'
}

test_gpu_gives_the_cpus_bits_between_walls() {
    local walls=(bc_lo='fixed insulated fixed' bc_hi='insulated fixed fixed' bc_lo_value='1 0 -2'
        bc_hi_value='0 0.3 7')
    same_as_cpu '1 2' n_cell='120 52 7' "${walls[@]}"
    same_as_cpu 4 n_cell='9 66 44' bc_lo='fixed periodic insulated' bc_hi='insulated periodic fixed'
}

test_gpu_gives_the_cpus_bits_in_2d_and_1d() {
    same_as_cpu '1 4' n_cell='500 150' bc_lo='periodic fixed' bc_hi='periodic insulated' bc_lo_value=3
    same_as_cpu 2 dim=1 n_cell=700 bc_lo=fixed bc_hi=insulated
}

test_gpu_gives_the_cpus_bits_on_grids_thinner_than_a_halo() {
    same_as_cpu 1 n_cell='3 2 9'
    same_as_cpu 3 n_cell='2 1 2'
}

test_gpu_goes_on_from_a_checkpoint() {
    local problem=(n_cell=12 init=random plot_int=9 plot_nfiles=1)
    solve 1 "${problem[@]}" nsteps=9 plot_file=cpu
    on_gpu 2 "${problem[@]}" nsteps=9 plot_int=3 plot_file=first
    on_gpu 1 "${problem[@]}" nsteps=9 restart=first00003 plot_file=second \
        tiny_profiler.device_synchronize_around_region=1
    assert_status 0
    assert_same_bits cpu00009 second00009
}

test_gpu_names_the_first_cell_that_is_not_finite() {
    # One hot cell, in the second rank's half, grows until it overflows.
    local step problem=(n_cell='8 8 32' init=box init_center='0.3125 0.6875 0.796875'
        init_width=0.01 init_amplitude=1e280 dt=1 allow_unstable_dt=1 nsteps=12)
    solve 1 "${problem[@]}" plot_int=1 plot_nfiles=1
    for ((step = 0; step < 12; step++)); do
        tail -c $((8 * 8 * 32 * 8)) "$(printf plt%05d/Level_0/Cell_D_00000 $step)" |
            od -An -v -w8 -tf8 | grep -nE 'inf|nan' >bad && break
    done
    local cell=$(($(head -n 1 bad | cut -d: -f1) - 1))
    assertTrue "the CPU overflows at step $step" "((step > 4 && step < 12))"
    on_gpu 2 "${problem[@]}" amrex.fpe_trap_overflow=1
    assert_status 1
    assert_has "$ERR" "cell ($((cell % 8)),$((cell / 8 % 8)),$((cell / 64))) is not finite at step $step, on rank 1"
    on_gpu 1 n_cell=8 amrex.fpe_trap_invalid=1 amrex.init_snan=1
    assert_status 0
}

# Left alone, shunit2 finds only the cases in the file that was run.
suite() {
    local name
    for name in $(compgen -A function test_); do suite_addTest "$name"; done
}
